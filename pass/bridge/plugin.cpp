// Registers the pass, and carries its remarks and errors to the host.
#include "bridge.h"
#include "versions.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/LCSSA.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;

extern "C" bool lanejam_run(Host *host, Function *function, bool is_before_link, Text recorded, Text flag, Text parameters);

extern "C" Text lanejam_original_of(Text copy);

extern "C" bool lanejam_skips_pass(Function *function, Text pass);

namespace {

// Made on first use, which comes after the version check. A second copy of the plugin shares the first one's.
cl::opt<std::string> &optionsFlag() {
  using Flag = cl::opt<std::string>;
  static auto *existing = static_cast<Flag *>(cl::getRegisteredOptions().lookup("lanejam-options"));
  if (existing) return *existing;
  static Flag flag("lanejam-options", cl::desc("lanejam's options, such as force;width=8"));
  return flag;
}

// The linker does not see the compiler's flags, so each function carries the options there as this attribute.
constexpr StringLiteral RECORDED_OPTIONS = "lanejam-options";

struct RecordOptionsPass : PassInfoMixin<RecordOptionsPass> {
  static StringRef name() { return "lanejam-record-options"; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    for (Function &function : module)
      if (!function.isDeclaration()) function.addFnAttr(RECORDED_OPTIONS, optionsFlag());
    return PreservedAnalyses::all();
  }
};

struct LaneJamPass : PassInfoMixin<LaneJamPass> {
  std::string parameters;
  bool is_before_link;
  unsigned speed_level;

  LaneJamPass(StringRef parameters, bool is_before_link, unsigned speed_level)
      : parameters(parameters), is_before_link(is_before_link), speed_level(speed_level) {}
  static StringRef name() { return "lanejam"; }

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    Host host{function, analyses, speed_level};
    StringRef recorded = function.getFnAttribute(RECORDED_OPTIONS).getValueAsString();
    bool changed =
        lanejam_run(&host, &function, is_before_link, recorded, StringRef(optionsFlag()), StringRef(parameters));
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

// Names each unit that was compiled from a temporary copy after the user's own file.
struct NameOriginalsPass : PassInfoMixin<NameOriginalsPass> {
  static StringRef name() { return "lanejam-name-originals"; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    for (DICompileUnit *unit : module.debug_compile_units())
      if (StringRef original = lanejam_original_of(unit->getFilename()).ref(); !original.empty())
        unit->getFile()->replaceOperandWith(0, MDString::get(module.getContext(), original));
    return PreservedAnalyses::all();
  }
};

// The function on which the passes between this one and the end of vectorization are running, if any.
using Current = std::shared_ptr<Function *>;

struct TrackFunctionPass : PassInfoMixin<TrackFunctionPass> {
  Current current;
  bool begins;

  TrackFunctionPass(Current current, bool begins) : current(current), begins(begins) {}
  static StringRef name() { return "lanejam-track-function"; }

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    *current = begins ? &function : nullptr;
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

// The callback is told the function too, but reading that needs a data symbol, which would pre-empt the version check.
void offerToSkipLaterPasses(PassBuilder &builder, PassInstrumentationCallbacks &instrumentation) {
  Current current = std::make_shared<Function *>(nullptr);
  auto track = [current](bool begins) {
    return [=](FunctionPassManager &passes, OptimizationLevel) { passes.addPass(TrackFunctionPass(current, begins)); };
  };
  builder.registerVectorizerStartEPCallback(track(true));
  builder.registerVectorizerEndEPCallback(track(false));
  instrumentation.registerShouldRunOptionalPassCallback(
      [current](StringRef pass, const auto &) { return !*current || !lanejam_skips_pass(*current, pass); });
}

void addPasses(FunctionPassManager &passes, LaneJamPass pass) {
  passes.addPass(LoopSimplifyPass());
  passes.addPass(LCSSAPass());
  passes.addPass(std::move(pass));
}

bool isBeforeLink(ThinOrFullLTOPhase phase) {
  return phase == ThinOrFullLTOPhase::ThinLTOPreLink || phase == ThinOrFullLTOPhase::FullLTOPreLink;
}

} // namespace

extern "C" {

unsigned bridge_plugin_api() { return versions::PLUGIN_API; }

void bridge_declare_options() { optionsFlag(); }

void bridge_register(PassBuilder *builder) {
  noteOptions(*builder);
  builder->registerPipelineParsingCallback([](StringRef name, FunctionPassManager &passes, auto) {
    if (!name.consume_front("lanejam") || !(name.empty() || (name.consume_front("<") && name.consume_back(">"))))
      return false;
    addPasses(passes, {name, false, 3});
    return true;
  });
  builder->registerPipelineStartEPCallback(
      [](ModulePassManager &passes, OptimizationLevel) { passes.addPass(NameOriginalsPass()); });
  // Only the first of these two is told the phase, and the pipeline of a full link skips it.
  auto phase = std::make_shared<ThinOrFullLTOPhase>(ThinOrFullLTOPhase::None);
  builder->registerOptimizerEarlyEPCallback(
      [phase](ModulePassManager &, OptimizationLevel, ThinOrFullLTOPhase current) { *phase = current; });
  builder->registerVectorizerStartEPCallback([phase, builder](FunctionPassManager &passes, OptimizationLevel level) {
    noteLaterPasses(*builder);
    bool is_before_link = isBeforeLink(std::exchange(*phase, ThinOrFullLTOPhase::None));
    if (unsigned speed_level = versions::speedLevel(level); speed_level >= 2)
      addPasses(passes, {"", is_before_link, speed_level});
  });
  builder->registerOptimizerLastEPCallback([](ModulePassManager &passes, OptimizationLevel, ThinOrFullLTOPhase phase) {
    if (isBeforeLink(phase) && !optionsFlag().empty())
      passes.addPass(RecordOptionsPass());
  });
  if (auto *instrumentation = builder->getPassInstrumentationCallbacks()) {
    instrumentation->addClassToPassName(LaneJamPass::name(), "lanejam");
    offerToSkipLaterPasses(*builder, *instrumentation);
  }
}

bool bridge_wants_remarks(Host *host) {
  return OptimizationRemarkEmitter::allowExtraAnalysis(host->function, "lanejam");
}

void bridge_remark(Host *host, Loop *loop, DILocation *location, bool transformed, Text message) {
  OptimizationRemarkEmitter emitter(&host->function, nullptr);
  if (transformed)
    emitter.emit(OptimizationRemark("lanejam", "Transformed", DebugLoc(location), loop->getHeader()) << message.ref());
  else
    emitter.emit(OptimizationRemarkMissed("lanejam", "Refused", DebugLoc(location), loop->getHeader()) << message.ref());
}

void bridge_diagnose(Host *host, bool is_error, Text message) {
  host->function.getContext().diagnose(DiagnosticInfoGeneric(message.ref(), is_error ? DS_Error : DS_Warning));
}

void bridge_abort(Text message) { report_fatal_error(message.ref(), false); }
}
