//! Why a loop is left as it is. In a message, `{}` stands for the culprit's name in the source.

use crate::ir::form::Origin;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("it has nothing that LLVM's own vectorizer lacks")]
    NotCandidate,
    #[error("{0}")]
    Disabled(&'static str),
    #[error("it has more than {limit} {what}")]
    TooLarge { what: &'static str, limit: usize },
    #[error("it is too intricate to analyse in reasonable time")]
    OutOfBudget,
    #[error("it has {what}")]
    Unsupported { what: &'static str, at: Origin },
    #[error("it already works on vectors, or on complex numbers held in them")]
    AlreadyVector,
    #[error("LLVM has yet to decide how to round it: {why}")]
    UncertainRounding { why: &'static str, at: Origin },
    #[error("{0}")]
    UncertainBits(&'static str),
    #[error(
        "one of its operations would be made early, and could raise a floating-point flag that the source does not"
    )]
    EarlyFlag,
    #[error("{{}} lives on the stack for a single iteration")]
    Local(Origin),
    #[error("it calls {{}}, which may access memory, throw or not return")]
    Call(Origin),
    #[error("it calls {{}}, which has no vector form with the same results")]
    ScalarCall(Origin),
    #[error("the loop is serial: each value of {{}} needs the one before it")]
    Serial(Origin),
    #[error("the loop is serial: the next address comes from {{}}, which it has only just loaded")]
    PointerChase(Origin),
    #[error("the store to {{}} goes to an address that depends on the data")]
    Scatter(Origin),
    #[error("the load from {{}} has a data-dependent address that a store in the loop may also write")]
    UnboundedLoad(Origin),
    #[error("which part of {{}} is used depends on the data, so no check can keep it apart from the other arrays")]
    MayOverlap(Origin),
    #[error("an address in {{}} is not a linear function of the loop indexes, or may wrap")]
    IrregularAddress(Origin),
    #[error("an address or a bound is read from {{}} again in every iteration")]
    Reread(Origin),
    #[error("the loop is serial: an access to {{}} depends on a store a few iterations earlier")]
    ShortDependence(Origin),
    #[error("{{}} cannot be read ahead of the exit that depends on it")]
    ReadAhead(Origin),
    #[error("the number of iterations up to {{}} is not known when the loop starts")]
    Uncounted(Origin),
    #[error("{{}} is carried through both loops, so the outer iterations must run one after another")]
    CarriedThroughNest(Origin),
    #[error("jamming by {factor} reverses a dependence on {{}}; the limit is {limit}")]
    ReversedDependence { at: Origin, factor: u32, limit: u32 },
    #[error("an inner loop runs under a condition that differs between outer iterations")]
    DivergentLoop,
    #[error("its index arithmetic wraps, or its arrays always overlap")]
    GuardsFail,
    #[error("it may end on any iteration, and such loops mostly end within a few")]
    LikelyShort,
    #[error("in such a place it mostly runs too few iterations to repay its tests and its code")]
    ShortInItsPlace,
    #[error("its plan failed the audit: {0}")]
    FailedAudit(&'static str),
    #[error("LLVM vectorizes its inner sum, and without a race there is no telling which way is faster")]
    LeftToLlvm,
    #[error("it runs too few iterations")]
    TooShort,
    #[error("{}", describe_small_gain(*.0))]
    NoGain(f64),
}

fn describe_small_gain(gain: f64) -> String {
    if gain < 1.05 {
        format!("it would not be faster (an estimated {gain:.1}x)")
    } else {
        format!("its estimated gain, {gain:.1}x, is too small to rely on for such a loop")
    }
}

impl Refusal {
    pub fn culprit(&self) -> Option<Origin> {
        match *self {
            Self::Unsupported { at, .. }
            | Self::ReversedDependence { at, .. }
            | Self::Local(at)
            | Self::UncertainRounding { at, .. }
            | Self::Call(at)
            | Self::ScalarCall(at)
            | Self::Serial(at)
            | Self::PointerChase(at)
            | Self::Scatter(at)
            | Self::UnboundedLoad(at)
            | Self::MayOverlap(at)
            | Self::IrregularAddress(at)
            | Self::Reread(at)
            | Self::ShortDependence(at)
            | Self::ReadAhead(at)
            | Self::Uncounted(at)
            | Self::CarriedThroughNest(at) => Some(at),
            _ => None,
        }
    }

    /// A short name, for counting.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::NotCandidate => "not a candidate",
            Self::Disabled(_) => "disabled",
            Self::TooLarge { .. } | Self::OutOfBudget => "too large",
            Self::Unsupported { .. }
            | Self::Local(_)
            | Self::UncertainRounding { .. }
            | Self::UncertainBits(_)
            | Self::EarlyFlag => "unsupported operation",
            Self::AlreadyVector => "already vector code",
            Self::Call(_) | Self::ScalarCall(_) => "call",
            Self::Serial(_) | Self::PointerChase(_) | Self::CarriedThroughNest(_) => "serial",
            Self::Scatter(_) | Self::UnboundedLoad(_) | Self::MayOverlap(_) => "data-dependent address",
            Self::IrregularAddress(_) => "irregular address",
            Self::Reread(_) => "reread value",
            Self::ShortDependence(_) | Self::ReversedDependence { .. } | Self::GuardsFail => "dependence",
            Self::ReadAhead(_) => "early exit",
            Self::Uncounted(_) | Self::DivergentLoop => "irregular bounds",
            Self::TooShort | Self::LikelyShort | Self::ShortInItsPlace => "too short",
            Self::NoGain(_) | Self::LeftToLlvm => "no gain",
            Self::FailedAudit(_) => "failed audit",
        }
    }

    /// The edit that would remove the obstacle.
    pub fn advice(&self) -> Option<&'static str> {
        Some(match self {
            Self::TooLarge { .. } | Self::OutOfBudget => "split the loop into smaller ones",
            Self::Unsupported { .. } => "move that operation into a loop of its own",
            Self::Call(_) => "move the call out of the loop or, if the callee is small, let it be inlined",
            Self::UncertainRounding { .. } => "build with -ffp-contract=off",
            Self::FailedAudit(_) => "the loop is safe as it is, but please report this fault in lanejam",
            Self::Local(_) => "declare it before the loop",
            Self::ScalarCall(_) => "make the calls in a loop of their own",
            Self::Scatter(_) => "compute the values in one loop and scatter them in another",
            Self::MayOverlap(_) => {
                "if the arrays never overlap, pass each as an argument (in C and C++, a `restrict` one)"
            }
            Self::Reread(_) => "copy such values into local variables before the loop",
            Self::ReadAhead(_) => "read the array in order, on every iteration, above the exit",
            Self::Uncounted(_) => "give each loop bounds that are fixed, or linear in the outer indexes",
            Self::ReversedDependence { limit: 2.., .. } => "ask for a factor within the limit",
            Self::NoGain(_) | Self::LikelyShort | Self::ShortInItsPlace => {
                "set LANEJAM=force and compare with `lanejam bench`"
            }
            _ => return None,
        })
    }
}
