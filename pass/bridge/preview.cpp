// Runs passes on a copy of the function, to show what LLVM will make of it.
#include "bridge.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

// Passes hand an instruction's line on to what they make of it.
static void numberLines(Function &function) {
  stripDebugInfo(function);
  DIBuilder builder(*function.getParent());
  DIFile *file = builder.createFile("preview", "");
  DISubprogram *scope = builder.createFunction(file, "preview", "", file, 0, nullptr, 0);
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
