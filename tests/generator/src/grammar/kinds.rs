//! The kinds of source that a run can ask for and counts, and where in a program each one goes.

use std::fmt;

use clap::ValueEnum;

use super::Builder;
use super::loops::Axis;
use crate::ast::Block;
use crate::dice::Dice;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Kind {
    /// `a[at[i]]`, `a[at[i] + j]`
    LoadedSubscript,
    /// `a[i][j]` through an array of pointers
    RowPointers,
    /// Rows 1 to 17 elements apart
    CloseRows,
    /// `a[i * (int)step]`
    NarrowStride,
    /// `i += step`, `a[i * step + j]`
    RunTimeStep,
    /// `a[i / group]`, `a[i % group]`
    DividedIndex,
    /// `a[c ? i : i + 1]`
    ChosenIndex,
    /// `a[min(i + 1, n - 1)]`
    ClampedBorder,
    /// `a[(i + 1) % n]`
    WrappedBorder,
    /// `i > 0 ? a[i - 1] : 0`
    TestedBorder,
    /// `if (i < split)`
    CounterTest,
    /// `i < lengths[max(channel, 0)]`
    ClampedIndex,
    /// `i < *count`, which a store may replace
    LoadedBound,
    /// A count of 4, 8, 16 or 64
    ConstantCount,
    /// `p ? *p : x`, `if (c) ++*good; else ++*bad;`
    NullPointer,
    /// `*slot = buffer; (*view)[i] = x;`
    ReplacedPointer,
    /// `link[i + lag] = link[i] ^ 1`, also used as a subscript
    FollowedLink,
    /// Integers replaced by floats in place
    RetypedMemory,
    /// A narrow counter that wraps at about the last iteration
    WrappingCounter,
    /// Stores to neighbouring fields of structs, in any order
    NeighbouringFields,
    /// Stores to the halves and bytes of a union
    Union,
    /// `int p[2] = {x[i], y[i]}; p[axis]`
    LocalArray,
    /// A static matrix, read at a fixed cell while a row is written
    StaticArray,
    /// Loops over one range that share arrays, some under conditions
    SiblingLoops,
    /// `call step(y(i), y(i - lag))`
    ElementCall,
    /// `call step(a(:, j), a(:, j + 1))`
    ColumnCall,
    /// A product whose sum is in the next iteration or beyond a choice
    DistantProduct,
    /// `out[k++]` through two loops
    SharedCounter,
    /// A position and a phase that choose the operands of a dot product
    Phase,
    /// `sum[best][j] += x[i][j]` after a search
    ChosenRow,
    /// `table[j * pitch + phase + k]` for a few `k`
    TableEntries,
    /// Loops down a column of rows behind pointers, which store to it
    PointerColumns,
    /// Blocks of one matrix, usually disjoint
    MatrixBlocks,
    /// An inner loop under a condition
    ConditionalLoop,
    /// Escape times, Newton steps and binary searches
    LaneCounts,
    /// `j = start[i]; j < start[i + 1]`
    SparseRows,
    /// A cell computed from its neighbours above and to the left
    Wavefront,
    /// A block of rows summed into a local array
    HandTiled,
    /// A row that is local, of fixed or variable length
    LocalRow,
    /// One sum through two inner loops
    TwoLoopSum,
    /// `ring[(head + j) % m]`
    RingBuffer,
    /// `j < *width`, `a[i * *width + j]`
    ShapeInMemory,
    /// An extreme over all rows, which NaNs pass by or reset
    LargestChange,
    /// `a[i == last ? i : i + 1]`, where `last` is not the loop's bound
    SeparateBorder,
    /// `x[(i + t) * channels + c]`, perhaps clamped
    Channels,
    /// A cell computed from those of its neighbours that exist
    TestedWavefront,
    /// `x[(i * step >> 16) + t]`, `x[(2 * i + t) % n]`
    MovingWindow,
    /// Forward elimination and back substitution along each row
    BandSolve,
    /// A block of 8, 16 or 64 elements: transformed, transposed, perhaps unrolled
    SmallBlock,
    /// `out[order[k]]` with a constant table
    Permutation,
    /// A block that returns packed bits, the place of an extreme or the like
    BlockTotals,
    /// The same with no loop around it
    LoneBlock,
    /// A 4x4 transform without loops of its own
    WrittenOutBlock,
    /// The same with no loop around it
    LoneWrittenOutBlock,
    /// A few weighted taps for each channel of a pixel
    TappedPixels,
    /// `if (++x == width) x = 0, y++;`
    WrappingIndex,
    /// An extreme that passes over NaN, as `maxval` and `maxloc` do
    NanSkippingExtreme,
    /// Pixels, points and pairs
    SmallRecord,
    /// Pixels that end in a constant, at a run-time step
    PaddedRecord,
    /// Products of complex numbers
    Complex,
    /// `__builtin_add_overflow` and its like
    OverflowTest,
    /// `h = h * a + x`
    Hash,
    /// Flags packed into bits
    PackedFlags,
    /// `exp(parameter)`
    InvariantCall,
    /// `exp(x[i])`
    LaneCall,
    /// Statements that must be reordered or split
    OutOfOrder,
    /// `if (c) a[i + 1] = x; else b[i] = a[i];`
    StoresInBranches,
    /// `i < mid ? a[i] : b[i]`, `ring[(head + i) & mask]`
    RangeSplit,
    /// `c ? a / (b + 1 / d) : e`
    CostlyBranch,
    /// `best = min(min(best, a[i]), b[i])`
    ChainedExtreme,
    /// An inner loop that skips the elements that the outer one does not want
    Filter,
    /// A first iteration unlike the others
    PeeledFirst,
    /// `y[i + lag] = y[i] + x[i]`
    ShortDistance,
    /// `out[++k] = x`, `k += c; out[k] = x`
    StoreAfterCursor,
}

#[derive(Clone, Copy)]
pub(super) enum Production {
    /// A choice that other productions offer, in programs of at least this depth.
    Variation(usize),
    /// Statements for the body of any loop.
    Statements(fn(&mut Builder) -> Block),
    /// Statements for the body of an outer loop, given its axis and one for inner loops.
    InnerLoops(fn(&mut Builder, &Axis, &Axis) -> Block),
    Program(fn(&mut Builder) -> Block),
}

impl Kind {
    pub(super) fn production(self) -> Production {
        use Production::*;
        match self {
            Kind::LoadedSubscript
            | Kind::NarrowStride
            | Kind::RunTimeStep
            | Kind::DividedIndex
            | Kind::ChosenIndex
            | Kind::ClampedIndex
            | Kind::LoadedBound
            | Kind::ConstantCount
            | Kind::CounterTest
            | Kind::InvariantCall
            | Kind::LaneCall => Variation(1),
            Kind::RowPointers | Kind::CloseRows | Kind::ConditionalLoop => Variation(2),
            Kind::ClampedBorder => Statements(Builder::clamped_border),
            Kind::WrappedBorder => Statements(Builder::wrapped_border),
            Kind::TestedBorder => Statements(Builder::tested_border),
            Kind::NullPointer => Statements(Builder::null_pointer),
            Kind::ReplacedPointer => Statements(Builder::replaced_pointer),
            Kind::FollowedLink => Statements(Builder::followed_link),
            Kind::RetypedMemory => Statements(Builder::retyped_memory),
            Kind::WrappingCounter => Statements(Builder::wrapping_counter),
            Kind::NeighbouringFields => Statements(Builder::neighbouring_fields),
            Kind::Union => Statements(Builder::union_stores),
            Kind::LocalArray => Statements(Builder::local_array),
            Kind::ElementCall => Statements(Builder::element_call),
            Kind::DistantProduct => Statements(Builder::distant_product),
            Kind::LaneCounts => Statements(Builder::lane_counts),
            Kind::SparseRows => Statements(Builder::sparse_row),
            Kind::SmallBlock => Statements(Builder::small_block),
            Kind::Permutation => Statements(Builder::permutation),
            Kind::BlockTotals => Statements(Builder::block_totals),
            Kind::LoneBlock => Program(Builder::block_totals),
            Kind::WrittenOutBlock => Statements(Builder::written_out_transform),
            Kind::LoneWrittenOutBlock => Program(Builder::written_out_transform),
            Kind::TappedPixels => Statements(Builder::tapped_pixels),
            Kind::WrappingIndex => Statements(Builder::wrapping_index),
            Kind::NanSkippingExtreme => Statements(Builder::nan_skipping_extreme),
            Kind::SmallRecord => Statements(Builder::small_record),
            Kind::PaddedRecord => Statements(Builder::padded_record),
            Kind::Complex => Statements(Builder::complex),
            Kind::OverflowTest => Statements(Builder::overflow_test),
            Kind::Hash => Statements(Builder::hash),
            Kind::PackedFlags => Statements(Builder::packed_flags),
            Kind::OutOfOrder => Statements(Builder::out_of_order),
            Kind::StoresInBranches => Statements(Builder::stores_in_branches),
            Kind::RangeSplit => Statements(Builder::range_split),
            Kind::CostlyBranch => Statements(Builder::costly_branch),
            Kind::ChainedExtreme => Statements(Builder::chained_extreme),
            Kind::Filter => Program(Builder::filter_loop),
            Kind::PeeledFirst => Statements(Builder::peeled_first),
            Kind::ShortDistance => Statements(Builder::short_distance),
            Kind::StoreAfterCursor => Statements(Builder::store_after_cursor),
            Kind::ColumnCall => InnerLoops(Builder::column_call),
            Kind::SharedCounter => InnerLoops(Builder::shared_counter),
            Kind::Phase => InnerLoops(Builder::phase),
            Kind::ChosenRow => InnerLoops(Builder::chosen_row),
            Kind::TableEntries => InnerLoops(Builder::table_entries),
            Kind::PointerColumns => InnerLoops(Builder::pointer_columns),
            Kind::MatrixBlocks => InnerLoops(Builder::matrix_blocks),
            Kind::Wavefront => InnerLoops(Builder::wavefront),
            Kind::HandTiled => InnerLoops(Builder::hand_tiled),
            Kind::LocalRow => InnerLoops(Builder::local_row),
            Kind::TwoLoopSum => InnerLoops(Builder::two_loop_sum),
            Kind::RingBuffer => InnerLoops(Builder::ring_buffer),
            Kind::ShapeInMemory => InnerLoops(Builder::shape_in_memory),
            Kind::LargestChange => InnerLoops(Builder::largest_change),
            Kind::SeparateBorder => InnerLoops(Builder::separate_border),
            Kind::Channels => Program(Builder::channels),
            Kind::TestedWavefront => InnerLoops(Builder::tested_wavefront),
            Kind::MovingWindow => InnerLoops(Builder::moving_window),
            Kind::BandSolve => InnerLoops(Builder::band_solve),
            Kind::StaticArray => Program(Builder::static_array),
            Kind::SiblingLoops => Program(Builder::sibling_loops),
        }
    }

    /// Depths of programs that suit the kind, the likelier ones several times.
    pub(super) fn depths(self) -> &'static [usize] {
        match (self, self.production()) {
            (Kind::ClampedBorder | Kind::WrappedBorder | Kind::TestedBorder, _) => &[1, 2, 2],
            (Kind::LaneCounts | Kind::SparseRows | Kind::SmallBlock | Kind::Permutation, _) => {
                &[1, 1, 1, 1, 1, 1, 1, 2]
            }
            (_, Production::Variation(1)) => &[1, 1, 1, 2, 2, 3],
            (_, Production::Variation(_)) => &[2, 2, 2, 3],
            (_, Production::Statements(_)) => &[1, 1, 1, 2],
            (_, Production::InnerLoops(_)) => &[2, 2, 2, 2, 2, 2, 2, 3],
            (_, Production::Program(_)) => &[1],
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.to_possible_value().expect("no kind is hidden").get_name())
    }
}

impl Builder {
    /// Whether to use a variation here: often if the program is meant to have it, and otherwise seldom.
    pub(super) fn draws(&mut self, kind: Kind) -> bool {
        let per_mille = if self.wanted.contains(&kind) { 400 } else { 6 };
        let drawn = self.rng.u32(..1000) < per_mille;
        if drawn {
            self.program.kinds.insert(kind);
        }
        drawn
    }

    /// At times a production that `fits` here. A kind that the program is meant to have and lacks comes first.
    pub(super) fn draw_production<T>(&mut self, fits: impl Fn(Production) -> Option<T>) -> Option<T> {
        let lacking = self.wanted.iter().filter(|kind| !self.program.kinds.contains(kind));
        let kind = match lacking.copied().find(|kind| fits(kind.production()).is_some()) {
            Some(kind) => kind,
            None if self.rng.chance(10) => self.rng.pick(Kind::value_variants()),
            None => return None,
        };
        let production = fits(kind.production())?;
        self.program.kinds.insert(kind);
        Some(production)
    }

    pub(super) fn special_statements(&mut self) -> Option<Block> {
        let build = self.draw_production(|production| match production {
            Production::Statements(build) => Some(build),
            _ => None,
        })?;
        Some(build(self))
    }

    pub(super) fn special_inner_loops(&mut self, outer: &Axis, inner: &Axis) -> Option<Block> {
        let build = self.draw_production(|production| match production {
            Production::InnerLoops(build) => Some(build),
            _ => None,
        })?;
        Some(build(self, outer, inner))
    }

    /// Whether the program still lacks statements that it is meant to have.
    pub(super) fn lacks_statements(&self) -> bool {
        let mut lacking = self.wanted.iter().filter(|kind| !self.program.kinds.contains(kind));
        lacking.any(|kind| matches!(kind.production(), Production::Statements(_)))
    }
}
