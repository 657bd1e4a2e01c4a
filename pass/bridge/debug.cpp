// Read-only questions for the debug information.
#include "bridge.h"
#include "versions.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugProgramInstruction.h"

using namespace llvm;

extern "C" {

// The first location in the loop's metadata, or null.
DILocation *bridge_loop_location(Loop *loop) {
  if (MDNode *options = loop->getLoopID())
    for (const MDOperand &option : options->operands())
      if (auto *location = dyn_cast_or_null<DILocation>(option.get())) return location;
  return nullptr;
}

void bridge_file(DILocation *location, void *string) {
  StringRef name = location->getFilename(), folder = location->getDirectory();
  lanejam_append(string, StringRef(name.starts_with("/") || folder.empty() ? name.str() : (folder + "/" + name).str()));
}

Value *bridge_underlying_object(Value *pointer) { return getUnderlyingObject(pointer); }

// Whether a record computes its variable from values, as `last + 1`, and does not just name or convert one.
static bool isComputed(DbgVariableRecord *record) {
  auto isArithmetic = [](auto operation) { return operation.getOp() >= dwarf::DW_OP_abs && operation.getOp() <= dwarf::DW_OP_ne; };
  DIExpression *expression = record->getExpression();
  return record->hasArgList() || (expression->isImplicit() && any_of(expression->expr_ops(), isArithmetic));
}

// Lists each source variable that holds this value, and then the location that says so.
void bridge_variables(Value *value, void *list) {
  SmallVector<DbgVariableRecord *> records;
  if (!isa<Constant>(value)) versions::findDebugRecords(value, records);
  for (auto *record : reverse(records)) {
    if (isComputed(record)) continue;
    lanejam_push(list, record->getVariable());
    lanejam_push(list, record->getDebugLoc().get());
  }
}

// The source variable that starts this many bytes into a global, or null.
DIVariable *bridge_global_variable(Value *value, int64_t wanted) {
  SmallVector<DIGlobalVariableExpression *> parts;
  if (auto *global = dyn_cast<GlobalVariable>(value)) global->getDebugInfo(parts);
  for (auto *part : parts)
    if (int64_t offset; part->getExpression()->extractIfOffset(offset) && offset == wanted) return part->getVariable();
  return nullptr;
}

Text bridge_variable_name(DIVariable *variable) { return variable->getName(); }

// The name of an access's type in its alias tag, or nothing.
Text bridge_tag_name(Instruction *access) {
  MDNode *tag = access->getMetadata(LLVMContext::MD_tbaa);
  auto *type = tag && tag->getNumOperands() > 1 ? dyn_cast<MDNode>(tag->getOperand(1)) : nullptr;
  auto *name = type && type->getNumOperands() > 0 ? dyn_cast<MDString>(type->getOperand(0)) : nullptr;
  return name ? name->getString() : StringRef();
}
}
