// What later passes and the back end may do to floating-point code.
#include "bridge.h"

#include <atomic>

#include "llvm/Analysis/LoopAccessAnalysis.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

// Which of the passes that follow this one are on.
struct alignas(4) LaterPasses {
  bool interchanges, vectorizes, interleaves, packs;
};

namespace {

std::atomic<bool> fusesUnmarked;
std::atomic<LaterPasses> laterPasses{{false, true, true, true}};

// PassBuilder has no accessors for these. An explicit instantiation may name a private member.
TargetMachine *targetMachine(PassBuilder &builder);
PipelineTuningOptions &tuning(PassBuilder &builder);
template <TargetMachine *PassBuilder::*Machine, PipelineTuningOptions PassBuilder::*Tuning> struct Accessor {
  friend TargetMachine *targetMachine(PassBuilder &builder) { return builder.*Machine; }
  friend PipelineTuningOptions &tuning(PassBuilder &builder) { return builder.*Tuning; }
};
template struct Accessor<&PassBuilder::TM, &PassBuilder::PTO>;

} // namespace

void noteOptions(PassBuilder &builder) {
  TargetMachine *machine = targetMachine(builder);
  fusesUnmarked = machine && machine->Options.AllowFPOpFusion == FPOpFusion::Fast;
}

void noteLaterPasses(PassBuilder &builder) {
  PipelineTuningOptions &options = tuning(builder);
  laterPasses = {options.LoopInterchange, options.LoopVectorization, options.LoopInterleaving, options.SLPVectorization};
}

extern "C" {

bool bridge_fuses_unmarked() { return fusesUnmarked; }

LaterPasses bridge_later_passes() { return laterPasses; }

bool bridge_has_vector_variant(Host *host, CallInst *call) {
  Function *callee = call->getCalledFunction();
  return callee && host->get<TargetLibraryAnalysis>().isFunctionVectorizable(callee->getName());
}

// In elements, from one load or store to another; INT64_MIN if it is not a constant.
int64_t bridge_distance(Host *host, Instruction *from, Instruction *to) {
  return getPointersDiff(getLoadStoreType(from), getLoadStorePointerOperand(from), getLoadStoreType(to),
                         getLoadStorePointerOperand(to), host->function.getDataLayout(),
                         host->get<ScalarEvolutionAnalysis>(), /*StrictCheck=*/true, /*CheckType=*/false)
      .value_or(INT64_MIN);
}

// In elements, from one iteration to the next; 0 if it is not a constant.
int64_t bridge_stride(Host *host, LoadInst *load, Loop *loop) {
  auto &evolution = host->get<ScalarEvolutionAnalysis>();
  auto *address = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(load->getPointerOperand()));
  auto *step = address && address->getLoop() == loop ? dyn_cast<SCEVConstant>(address->getStepRecurrence(evolution)) : nullptr;
  int64_t size = host->function.getDataLayout().getTypeAllocSize(load->getType());
  return step && step->getAPInt().srem(size) == 0 ? step->getAPInt().getSExtValue() / size : 0;
}

bool bridge_has_profile(Instruction *instruction) { return instruction->hasMetadata(LLVMContext::MD_prof); }
}
