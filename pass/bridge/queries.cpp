// Read-only questions for LoopInfo, ScalarEvolution and the target.
#include "bridge.h"
#include "versions.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

extern "C" {

// The loops directly inside `parent`, or the function's outermost ones, in source order.
void bridge_loops(Host *host, Loop *parent, void *list) {
  if (parent)
    for (Loop *loop : *parent) lanejam_push(list, loop);
  else
    for (Loop *loop : reverse(host->get<LoopAnalysis>())) lanejam_push(list, loop);
}

void bridge_loop_blocks(Host *host, Loop *loop, void *list) {
  LoopBlocksRPO order(loop);
  order.perform(&host->get<LoopAnalysis>());
  for (BasicBlock *block : order) lanejam_push(list, block);
}

Loop *bridge_loop_of(Host *host, BasicBlock *block) { return host->get<LoopAnalysis>().getLoopFor(block); }
bool bridge_loop_contains(Loop *loop, BasicBlock *block) { return loop->contains(block); }
BasicBlock *bridge_loop_header(Loop *loop) { return loop->getHeader(); }
BasicBlock *bridge_loop_latch(Loop *loop) { return loop->getLoopLatch(); }
BasicBlock *bridge_loop_preheader(Loop *loop) { return loop->isLoopSimplifyForm() ? loop->getLoopPreheader() : nullptr; }

// -1 if the loop has no such metadata, and 1 if it has no value.
int64_t bridge_loop_option(Loop *loop, Text name) {
  MDNode *option = findOptionMDForLoop(loop, name.ref());
  if (!option) return -1;
  auto *number = option->getNumOperands() > 1 ? mdconst::dyn_extract<ConstantInt>(option->getOperand(1)) : nullptr;
  return number ? number->getZExtValue() : 1;
}

// Each is 0 if it is not known.
unsigned bridge_most_trips(Host *host, Loop *loop) {
  return host->get<ScalarEvolutionAnalysis>().getSmallConstantMaxTripCount(loop);
}
unsigned bridge_profiled_trips(Loop *loop) { return getLoopEstimatedTripCount(loop).value_or(0); }

bool bridge_never_ran(Host *host) {
  MDNode *profile = host->function.getMetadata(LLVMContext::MD_prof);
  auto *count = profile && profile->getNumOperands() > 1 ? mdconst::dyn_extract<ConstantInt>(profile->getOperand(1)) : nullptr;
  return count && count->isZero();
}

bool bridge_is_induction(Host *host, Value *phi) {
  auto &evolution = host->get<ScalarEvolutionAnalysis>();
  return evolution.isSCEVable(phi->getType()) && isa<SCEVAddRecExpr>(evolution.getSCEV(phi));
}

void bridge_signed_range(Host *host, Value *integer, int64_t *ends) {
  auto &evolution = host->get<ScalarEvolutionAnalysis>();
  ConstantRange range = evolution.getSignedRange(evolution.getSCEV(integer));
  ends[0] = range.getSignedMin().getSExtValue();
  ends[1] = range.getSignedMax().getSExtValue();
}

bool bridge_always_readable(Host *host, LoadInst *load, Loop *loop) {
  return isDereferenceableAndAlignedInLoop(load, loop, host->get<ScalarEvolutionAnalysis>(),
                                           host->get<DominatorTreeAnalysis>(), &host->get<AssumptionAnalysis>());
}

// Lists each index and then its scale as a constant, and last the constant offset. Lists nothing for other values.
void bridge_address_terms(Host *host, Value *value, void *list) {
  auto *address = dyn_cast<GEPOperator>(value);
  SmallMapVector<Value *, APInt, 4> indexes;
  APInt offset(64, 0);
  if (!address || !address->collectOffset(host->function.getDataLayout(), 64, indexes, offset)) return;
  for (auto &[index, scale] : indexes) {
    lanejam_push(list, index);
    lanejam_push(list, ConstantInt::get(value->getContext(), scale));
  }
  lanejam_push(list, ConstantInt::get(value->getContext(), offset));
}

// Numbers change between versions, and names do not. The name is empty for anything but an instruction.
Text bridge_opcode(Value *value) {
  auto *instruction = dyn_cast<Instruction>(value);
  return StringRef(instruction ? instruction->getOpcodeName() : "");
}

Text bridge_intrinsic(Value *value) {
  auto *call = dyn_cast<IntrinsicInst>(value);
  return call ? Intrinsic::getBaseName(call->getIntrinsicID()) : "";
}

// A branch's or switch's condition, if it has one.
Value *bridge_condition(Instruction *terminator) {
  return terminator->getNumSuccessors() > 1 ? terminator->getOperand(0) : nullptr;
}

Value *bridge_case(SwitchInst *choice, unsigned successor) { return (choice->case_begin() + (successor - 1))->getCaseValue(); }

// APFloat's inline functions use a data symbol, and a host without it would fail before the version check.
uint64_t bridge_constant_bits(Constant *number) {
  Type *integer = IntegerType::get(number->getContext(), number->getType()->getScalarSizeInBits());
  return cast<ConstantInt>(ConstantExpr::getBitCast(number, integer))->getZExtValue();
}

// Returns how many bytes it has written: all those of a constant global variable, or none.
unsigned bridge_constant_bytes(Value *value, uint8_t *bytes, unsigned limit) {
  auto *global = dyn_cast<GlobalVariable>(value);
  if (!global || !global->isConstant() || !global->hasDefinitiveInitializer()) return 0;
  const DataLayout &layout = global->getDataLayout();
  uint64_t size = layout.getTypeStoreSize(global->getValueType());
  if (size > limit) return 0;
  for (uint64_t at = 0; at < size; at++) {
    Constant *byte = ConstantFoldLoadFromConst(global->getInitializer(), Type::getInt8Ty(value->getContext()), APInt(64, at), layout);
    auto *number = dyn_cast_or_null<ConstantInt>(byte);
    if (!number) return 0;
    bytes[at] = number->getZExtValue();
  }
  return size;
}

struct Flags {
  bool no_signed_wrap, no_unsigned_wrap, is_plain_access;
};

Flags bridge_flags(Instruction *instruction) {
  Flags flags{};
  if (isa<OverflowingBinaryOperator>(instruction) || isa<TruncInst>(instruction))
    flags = {instruction->hasNoSignedWrap(), instruction->hasNoUnsignedWrap(), false};
  else if (auto *join = dyn_cast<PossiblyDisjointInst>(instruction))
    flags.no_signed_wrap = flags.no_unsigned_wrap = join->isDisjoint();
  else if (isa<ZExtInst>(instruction))
    flags.no_signed_wrap = instruction->hasNonNeg();
  flags.is_plain_access = !instruction->isVolatile() && !instruction->isAtomic();
  return flags;
}

struct Effects {
  bool is_simple, touches_memory, only_errno, is_square_root, is_builtin;
};

Effects bridge_call_effects(Host *host, CallInst *call) {
  Function *callee = call->getCalledFunction();
  LibFunc known;
  bool is_library = callee && !callee->hasLocalLinkage() && !call->isNoBuiltin() &&
                    host->get<TargetLibraryAnalysis>().getLibFunc(*callee, known);
  bool can_be_copied = !call->isConvergent() && !call->cannotDuplicate() && !call->hasOperandBundles();
  // Other conventions promise to keep vector registers, whose upper halves a `vzeroupper` in the callee then clears.
  bool is_ordinary = is_contained({CallingConv::C, CallingConv::Fast}, call->getCallingConv()) &&
                     !call->hasFnAttr("no_caller_saved_registers");
  // clang gives the calls that it knows as the C library's a type tag, for errno.
  bool is_tagged = callee && callee->isDeclaration() && call->hasMetadata(LLVMContext::MD_tbaa);
  return {callee && call->willReturn() && call->doesNotThrow() && can_be_copied && is_ordinary,
          !call->doesNotAccessMemory(), call->getMemoryEffects().getWithoutLoc(IRMemLocation::ErrnoMem).doesNotAccessMemory(),
          is_library && (known == LibFunc_sqrt || known == LibFunc_sqrtf),
          is_library || is_tagged || isa<IntrinsicInst>(call)};
}

// Whether the function's CPU and feature list, taken together, give this feature.
bool bridge_has_feature(Host *host, Text feature) {
  thread_local StringMap<std::unique_ptr<MCSubtargetInfo>> known;
  StringRef cpu = host->function.getFnAttribute("target-cpu").getValueAsString();
  StringRef features = host->function.getFnAttribute("target-features").getValueAsString();
  auto &subtarget = known[(cpu + " " + features).str()];
  const Triple &triple = host->function.getParent()->getTargetTriple();
  std::string error;
  if (const Target *target = subtarget ? nullptr : TargetRegistry::lookupTarget(triple, error))
    subtarget.reset(target->createMCSubtargetInfo(versions::forTarget(triple), cpu.empty() ? "x86-64" : cpu, features));
  return subtarget && subtarget->checkFeatures(feature.ref());
}

unsigned bridge_vector_bits(Host *host) {
  return host->get<TargetIRAnalysis>().getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector).getFixedValue();
}

// The attribute's value, which may be empty; the bytes are null if the function lacks it.
Text bridge_attribute(Function *function, Text name) {
  Attribute::AttrKind kind = Attribute::getAttrKindFromName(name.ref());
  if (kind != Attribute::None) return function->hasFnAttribute(kind) ? StringRef("") : StringRef();
  Attribute attribute = function->getFnAttribute(name.ref());
  return attribute.isValid() ? attribute.getValueAsString() : StringRef();
}

struct Platform {
  bool is_x86_64, is_linux, is_android, is_windows, is_kernel;
};

Platform bridge_platform(Function *function) {
  const Module *module = function->getParent();
  const Triple &triple = module->getTargetTriple();
  return {triple.getArch() == Triple::x86_64 && !triple.isX32(), triple.isOSLinux(), triple.isAndroid(),
          triple.isOSWindows() || triple.isUEFI(), module->getCodeModel() == CodeModel::Kernel};
}

// Whether the compiler writes its assembly in Intel's syntax.
bool bridge_writes_intel_syntax(Function *function) {
  const Triple &triple = function->getParent()->getTargetTriple();
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target) return false;
  std::unique_ptr<MCRegisterInfo> registers(target->createMCRegInfo(versions::forTarget(triple)));
  MCTargetOptions options;
  std::unique_ptr<MCAsmInfo> assembly(target->createMCAsmInfo(*registers, versions::forTarget(triple), options));
  return assembly && assembly->getAssemblerDialect() == 1;
}

// Whether an ifunc's resolver chooses this function, as one version among others.
bool bridge_is_version(Function *function) {
  return any_of(function->getParent()->ifuncs(), [&](GlobalIFunc &ifunc) {
    return any_of(function->users(), [&](User *user) {
      auto *use = dyn_cast<Instruction>(user);
      return use && use->getFunction() == ifunc.getResolverFunction();
    });
  });
}
}
