// Changes to the IR that the C API cannot make.
#include "bridge.h"
#include "versions.h"

#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/FunctionComparator.h"
#include "llvm/Transforms/Utils/LCSSA.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

extern "C" {

// Sends the edge from `from` to `to` through two new blocks instead: it enters `first`, and `last` takes its place.
void bridge_divert(BasicBlock *from, BasicBlock *to, BasicBlock *first, BasicBlock *last) {
  from->getTerminator()->replaceSuccessorWith(to, first);
  to->replacePhiUsesWith(from, last);
}

BasicBlock *bridge_split_block(Instruction *first) { return first->getParent()->splitBasicBlock(first); }

void bridge_merge_into_predecessor(BasicBlock *block) { MergeBlockIntoPredecessor(block); }

void bridge_reanalyze_loops(Host *host) {
  host->analyses.invalidate(host->function, PreservedAnalyses::none());
  host->analyses.invalidate(host->function, LCSSAPass().run(host->function, host->analyses));
}

// Leads the edges from all predecessors but `kept` through a new block. Returns that, or null if there are none.
BasicBlock *bridge_split_off_predecessors(BasicBlock *block, BasicBlock **kept, size_t count) {
  SetVector<BasicBlock *> others;
  for (BasicBlock *predecessor : predecessors(block))
    if (!is_contained(ArrayRef(kept, count), predecessor)) others.insert(predecessor);
  return others.empty() ? nullptr : SplitBlockPredecessors(block, others.getArrayRef(), ".lanejam");
}

// Copies a loop's blocks; the copy's header expects to be entered from `entry`, and its exits join the original's.
// Replaces each of `values` with its copy, and lists the new blocks.
void bridge_copy_loop(BasicBlock **blocks, size_t count, BasicBlock *preheader, BasicBlock *entry, Value **values,
                      size_t value_count, void *list) {
  ValueToValueMapTy copies;
  SmallVector<BasicBlock *> copied;
  for (BasicBlock *block : ArrayRef(blocks, count)) {
    copied.push_back(CloneBasicBlock(block, copies, ".between", block->getParent()));
    copies[block] = copied.back();
    lanejam_push(list, copied.back());
  }
  copies[preheader] = entry;
  remapInstructionsInBlocks(copied, copies);
  // A scope that the loop declares holds within one iteration, so not between the loop and its copy.
  SmallVector<MDNode *> scopes;
  identifyNoAliasScopesToClone(ArrayRef(blocks, count), scopes);
  cloneAndAdaptNoAliasScopes(scopes, copied, entry->getContext(), "between");
  auto copyOf = [&](Value *value) { return copies.count(value) ? static_cast<Value *>(copies[value]) : value; };
  for (auto [block, copy] : zip(ArrayRef(blocks, count), copied))
    for (BasicBlock *successor : successors(block))
      if (!copies.count(successor) || successor == preheader)
        for (PHINode &phi : successor->phis()) phi.addIncoming(copyOf(phi.getIncomingValueForBlock(block)), copy);
  for (Value *&value : MutableArrayRef(values, value_count)) value = copyOf(value);
}

// Makes a latch test its counter for the value at which it leaves, if that is a constant or the bound itself.
void bridge_exit_on_equality(Host *host, Loop *loop) {
  auto &evolution = host->get<ScalarEvolutionAnalysis>();
  ICmpInst *test = loop->getLatchCmpInst();
  if (!test || test->isEquality() || !test->hasOneUse() || !loop->isLoopExiting(loop->getLoopLatch())) return;
  auto *counter = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(test->getOperand(0)));
  const SCEV *count = evolution.getExitCount(loop, loop->getLoopLatch());
  if (!counter || counter->getLoop() != loop) return;
  if (isa<SCEVCouldNotCompute>(count) || count->getType() != counter->getType()) return;
  // With a step of one, the counter meets its last value only once.
  const SCEV *step = counter->getStepRecurrence(evolution);
  if (!step->isOne() && !step->isAllOnesValue()) return;
  const SCEV *last = counter->evaluateAtIteration(count, evolution);
  auto *constant = dyn_cast<SCEVConstant>(last);
  if (!constant && last != evolution.getSCEV(test->getOperand(1))) return;
  if (constant) test->setOperand(1, constant->getValue());
  test->setSameSign(false);
  test->setPredicate(loop->contains(loop->getLoopLatch()->getTerminator()->getSuccessor(0)) ? CmpInst::ICMP_NE : CmpInst::ICMP_EQ);
}

// Adds an option to the loop that `branch` closes, after dropping those whose names start with one of the words in `dropped`.
void bridge_set_loop_option(Instruction *branch, Text name, unsigned value, Text dropped) {
  LLVMContext &context = branch->getContext();
  SmallVector<Metadata *> option{MDString::get(context, name.ref())};
  if (!name.ref().ends_with(".disable")) option.push_back(ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value)));
  MDNode *old = branch->getMetadata(LLVMContext::MD_loop);
  SmallVector<StringRef> prefixes;
  dropped.ref().split(prefixes, ' ');
  branch->setMetadata(LLVMContext::MD_loop, makePostTransformationMetadata(context, old, prefixes, {MDNode::get(context, option)}));
}

void bridge_copy_position(Instruction *from, Instruction *to) {
  if (from->getDebugLoc()) to->setDebugLoc(from->getDebugLoc());
}

// Copies a call without what held only in its place: its alias metadata, and that no argument is poison.
Instruction *bridge_copy_call(CallInst *call) {
  Instruction *copy = call->clone();
  copy->dropUBImplyingAttrsAndUnknownMetadata();
  return copy;
}

// Calls the overload of an intrinsic that has this result type and takes these arguments, given as for LLVM 22.
Value *bridge_call_intrinsic(IRBuilder<> *builder, Text name, Type *result, Value **given, size_t count) {
  Intrinsic::ID intrinsic = Intrinsic::lookupIntrinsicID(name.ref());
  SmallVector<Value *> arguments(ArrayRef(given, count));
  versions::adaptArguments(*builder, intrinsic, arguments);
  return builder->CreateIntrinsic(result, intrinsic, arguments);
}

void bridge_promote(Function *function, AllocaInst **variables, size_t count) {
  DominatorTree dominators(*function);
  PromoteMemToReg(ArrayRef(variables, count), dominators);
}

// Moves blocks, the first of which is their only entry, into a new function. Returns null if LLVM cannot.
Function *bridge_outline(BasicBlock **blocks, size_t count, Text suffix, bool saves_registers) {
  Function *caller = blocks[0]->getParent();
  // Values pass through one struct, so that the call asks little of the original loop's registers.
  CodeExtractor extractor(ArrayRef(blocks, count), nullptr, /*AggregateArgs=*/true, nullptr, nullptr, nullptr, false, /*AllowAlloca=*/true);
  Function *outlined = extractor.extractCodeRegion(CodeExtractorAnalysisCache(*caller));
  if (!outlined) return nullptr;
  for (BasicBlock *block : ArrayRef(blocks, count))
    for (Instruction &instruction : make_early_inc_range(*block))
      if (isa<AllocaInst>(instruction)) instruction.moveBefore(outlined->getEntryBlock().begin());
  outlined->setName(caller->getName() + suffix.ref());
  // It joins no comdat: the linker may discard the caller's after link-time optimization has inlined the caller.
  outlined->setSection(caller->getSection());
  outlined->removeFnAttr(Attribute::AlwaysInline);
  outlined->addFnAttr(Attribute::NoInline);
  if (saves_registers) outlined->setCallingConv(CallingConv::PreserveMost);
  auto *call = cast<CallInst>(outlined->user_back());
  call->setCallingConv(outlined->getCallingConv());
  // The results are read at once, so that only the call's own block needs a stack frame.
  for (Instruction *next = call; next; next = next->getNextNode())
    if (auto *result = dyn_cast<LoadInst>(next)) result->setVolatile(true);
  // The SLP vectorizer would pair neighbouring inputs, and with them the caller's arithmetic, which may change its bits.
  for (Instruction *previous = call; previous; previous = previous->getPrevNode())
    if (auto *input = dyn_cast<StoreInst>(previous)) input->setVolatile(true);
  // The structs of all loops in a function can then share their place in its frame.
  if (auto *values = call->arg_empty() ? nullptr : dyn_cast<AllocaInst>(call->getArgOperand(0))) {
    BasicBlock *block = call->getParent();
    IRBuilder<>(block, block->getFirstInsertionPt()).CreateLifetimeStart(values);
    IRBuilder<>(block->getTerminator()).CreateLifetimeEnd(values);
  }
  return outlined;
}

bool bridge_are_identical(Function *a, Function *b) {
  GlobalNumberState numbers;
  return FunctionComparator(a, b, &numbers).compare() == 0;
}

void bridge_mark_used(Function *function) { appendToCompilerUsed(*function->getParent(), {function}); }

// Lets a function read and write global variables, whatever was inferred of it before.
void bridge_allow_globals(Function *function) {
  function->setMemoryEffects(function->getMemoryEffects() | MemoryEffects(IRMemLocation::Other, ModRefInfo::ModRef));
}

// Works out anew which static variables have their address taken. LLVM keeps that answer whatever a pass changes.
void bridge_reanalyze_globals(Host *host) {
  Module &module = *host->function.getParent();
  auto *result = host->get<ModuleAnalysisManagerFunctionProxy>().getCachedResult<GlobalsAA>(module);
  if (!result) return;
  auto libraryOf = [&analyses = host->analyses](Function &function) -> TargetLibraryInfo & {
    return analyses.getResult<TargetLibraryAnalysis>(function);
  };
  CallGraph calls(module);
  // Other analyses refer to the result, so it is replaced where it stands.
  result->~GlobalsAAResult();
  new (result) GlobalsAAResult(GlobalsAAResult::analyzeModule(module, libraryOf, calls));
}

bool bridge_is_valid(Function *function) { return !verifyFunction(*function, &errs()); }
}
