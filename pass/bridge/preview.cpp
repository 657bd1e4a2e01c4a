// Runs passes on a copy of the function, to show what LLVM will make of it.
#include "bridge.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

// The verifier wants a scope to have a unit. One that is made for this is not left in the module.
static DISubprogram *newScope(Module &module) {
  NamedMDNode *units = module.getOrInsertNamedMetadata("llvm.dbg.cu");
  bool has_unit = units->getNumOperands() > 0;
  DIBuilder builder(module, true, has_unit ? cast<DICompileUnit>(units->getOperand(0)) : nullptr);
  DIFile *file = builder.createFile("preview", "");
  if (!has_unit) {
    builder.createCompileUnit(dwarf::DW_LANG_C, file, "", true, "", 0);
    units->eraseFromParent();
  }
  DISubroutineType *type = builder.createSubroutineType(builder.getOrCreateTypeArray({}));
  return builder.createFunction(file, "preview", "", file, 0, type, 0, DINode::FlagZero, DISubprogram::SPFlagDefinition);
}

// Passes hand an instruction's line on to what they make of it.
static void numberLines(Function &function) {
  stripDebugInfo(function);
  DISubprogram *scope = newScope(*function.getParent());
  function.setSubprogram(scope);
  unsigned line = 0;
  for (Instruction &instruction : instructions(function))
    instruction.setDebugLoc(DebugLoc(DILocation::get(function.getContext(), ++line, 0, scope)));
}

// No remark is hot enough to pass this threshold.
static void runSilently(FunctionPassManager &passes, Function &function, FunctionAnalysisManager &analyses) {
  LLVMContext &context = function.getContext();
  std::optional<uint64_t> threshold;
  if (!context.isDiagnosticsHotnessThresholdSetFromPSI()) threshold = context.getDiagnosticsHotnessThreshold();
  context.setDiagnosticsHotnessThreshold(UINT64_MAX);
  passes.run(function, analyses);
  context.setDiagnosticsHotnessThreshold(threshold);
}

extern "C" {

unsigned bridge_speed_level(Host *host) { return host->speed_level; }

Function *bridge_preview(Host *host, Text pipeline) {
  FunctionPassManager passes;
  if (Error error = PassBuilder().parsePassPipeline(passes, pipeline.ref())) report_fatal_error(std::move(error));
  ValueToValueMapTy copies;
  Function *copy = CloneFunction(&host->function, copies);
  numberLines(*copy);
  runSilently(passes, *copy, host->analyses);
  return copy;
}

void bridge_drop_preview(Host *host, Function *copy) {
  host->analyses.clear(*copy, copy->getName());
  copy->eraseFromParent();
}
}
