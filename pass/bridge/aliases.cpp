// What LLVM knows of where accesses point. `src/lift/aliases.rs` decides how much of it to believe.
#include "bridge.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ScopedNoAliasAA.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

// The type that an access reads or writes, without the struct that it is a field of. Null if it has no tag.
static MDNode *accessType(Instruction *access) {
  MDNode *tag = access->getMetadata(LLVMContext::MD_tbaa);
  bool isClassicTag = tag && tag->getNumOperands() >= 3 && isa<MDNode>(tag->getOperand(1));
  MDNode *type = isClassicTag ? cast<MDNode>(tag->getOperand(1)) : nullptr;
  return type && type->getNumOperands() > 0 && isa<MDString>(type->getOperand(0)) ? type : nullptr;
}

extern "C" {

// Lists what a pointer may be an offset from, in any iteration.
void bridge_underlying_objects(Value *pointer, void *list) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects);
  for (const Value *object : objects) lanejam_push(list, object);
}

// Whether no offset from one object reaches the other. No metadata takes part.
bool bridge_objects_differ(Host *host, Value *a, Value *b) {
  BatchAAResults aliases(host->get<AAManager>());
  aliases.enableCrossIterationMode();
  return aliases.isNoAlias(MemoryLocation::getBeforeOrAfter(a), MemoryLocation::getBeforeOrAfter(b));
}

// The name of the tree that an access's tag is in; empty if it has no tag.
Text bridge_tag_root(Instruction *access) {
  MDNode *type = accessType(access);
  while (type && type->getNumOperands() > 1) type = dyn_cast<MDNode>(type->getOperand(1));
  auto *name = type && type->getNumOperands() == 1 ? dyn_cast<MDString>(type->getOperand(0)) : nullptr;
  return name ? name->getString() : "";
}

// Whether the tags rule out an overlap. Programs often view one array as two kinds of struct, so only fields' types count.
bool bridge_tags_differ(Host *host, Instruction *a, Instruction *b) {
  auto tagged = [](Instruction *access) {
    AAMDNodes tags;
    if (MDNode *type = accessType(access)) tags.TBAA = MDBuilder(access->getContext()).createTBAAStructTagNode(type, type, 0);
    return MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(access), tags);
  };
  SimpleAAQueryInfo query(host->get<AAManager>());
  return host->get<TypeBasedAA>().alias(tagged(a), tagged(b), query, nullptr) == AliasResult::NoAlias;
}

// Lists the alias scopes that an access is in, or those that it stays out of.
void bridge_scopes(Instruction *access, bool avoided, void *list) {
  if (MDNode *scopes = access->getMetadata(avoided ? LLVMContext::MD_noalias : LLVMContext::MD_alias_scope))
    for (const MDOperand &scope : scopes->operands()) lanejam_push(list, scope.get());
}

const MDNode *bridge_scope_domain(MDNode *scope) { return AliasScopeNode(scope).getDomain(); }

// Lists the calls of `llvm.experimental.noalias.scope.decl` in this function that begin a scope.
void bridge_scope_declarations(Host *host, MDNode *scope, void *list) {
  LLVMContext &context = scope->getContext();
  if (auto *operand = MetadataAsValue::getIfExists(context, MDNode::get(context, {scope})))
    for (User *user : operand->users())
      if (cast<Instruction>(user)->getFunction() == &host->function) lanejam_push(list, user);
}
}
