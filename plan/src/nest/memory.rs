//! The loads and stores of one run of statements, for all copies.
//!
//! No later pass numbers values, so this does: a load that another copy has made is reused, a stored
//! vector is forwarded to the copy that reads it, and a store that the next copy overwrites is dropped.

use super::blocks::Blocks;
use super::tree::Touch;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::lower::loads::Site;
use crate::lower::place::Place;
use crate::lower::widen::{Lanes, Wide};

/// The lanes of an overlapping step that have not run before.
#[derive(Clone, Copy)]
pub struct Fresh<'a> {
    pub mask: Value,
    /// Each predicate, narrowed to these lanes.
    pub narrowed: &'a rustc_hash::FxHashMap<Value, Value>,
}

impl Fresh<'_> {
    pub fn site(self, site: &Site) -> Site {
        Site { when: self.narrowed[&site.when], ..site.clone() }
    }
}

struct Known<'t> {
    place: Place,
    touch: &'t Touch,
    contents: Wide,
    /// The copy that stored it, and what, if the store has yet to be made.
    pending: Option<(usize, Vec<Value>)>,
}

pub struct Memory<'t> {
    known: Vec<Known<'t>>,
    pub fresh: Option<Fresh<'t>>,
    pub exact: bool,
}

impl<'t> Memory<'t> {
    pub fn new(fresh: Option<Fresh<'t>>, exact: bool) -> Self {
        Self { known: vec![], fresh, exact }
    }

    /// `is_shared` if every copy has the same address.
    pub fn touch(
        &mut self,
        b: &mut Builder,
        copies: &mut [Lanes],
        copy: usize,
        touch: &'t Touch,
        is_shared: bool,
        blocks: Option<&mut Blocks>,
    ) {
        let (lanes, site) = (&mut copies[copy], &touch.site);
        if blocks.is_some_and(|blocks| blocks.touch(b, lanes, touch, self.fresh)) {
            return;
        }
        let (width, is_always) = (lanes.width, lanes.source.is_true(site.when));
        let place = lanes.irregular_atoms(&site.address).is_empty().then(|| lanes.place(b, &site.address, site.scalar));
        let same = self.known.iter().position(|known| Some(&known.place) == place.as_ref());
        match same {
            Some(at) if !touch.is_store => return lanes.bind(touch.value, self.known[at].contents.clone()),
            Some(at) if is_always => _ = self.known.remove(at),
            _ => {}
        }
        let clashes = |known: &Known| {
            known.touch.family == touch.family
                && !place.as_ref().is_some_and(|place| place.is_clear_of(&known.place, width))
        };
        self.flush_if(b, copies, clashes);
        let lanes = &mut copies[copy];
        let (contents, pending) = if touch.is_store {
            self.known.retain(|known| !clashes(known));
            let pieces = lanes.pieces(b, touch.value);
            let waits = is_always && is_shared && place.is_some();
            if !waits {
                self.write(b, lanes, site, &pieces);
            }
            (lanes.wide(b, touch.value), waits.then_some((copy, pieces)))
        } else {
            // Lanes that have run before hold stale values, which must not steer a load.
            let is_steered = place.is_none() || lanes.varies(site.when);
            let site = self.fresh.filter(|_| is_steered).map_or(site.clone(), |fresh| fresh.site(site));
            let loaded = lanes.load(b, &site, self.exact);
            lanes.bind(touch.value, loaded.clone());
            (loaded, None)
        };
        self.known.extend(place.filter(|_| is_always).map(|place| Known { place, touch, contents, pending }));
    }

    fn flush_if(&mut self, b: &mut Builder, copies: &mut [Lanes], is_due: impl Fn(&Known) -> bool) {
        for at in 0..self.known.len() {
            if is_due(&self.known[at])
                && let Some((copy, pieces)) = self.known[at].pending.take()
            {
                self.write(b, &mut copies[copy], &self.known[at].touch.site, &pieces);
            }
        }
    }

    pub fn flush(mut self, b: &mut Builder, copies: &mut [Lanes]) {
        self.flush_if(b, copies, |_| true);
    }

    fn write(&self, b: &mut Builder, lanes: &mut Lanes, site: &Site, pieces: &[Value]) {
        let Some(fresh) = self.fresh else { return lanes.store(b, site, pieces) };
        let is_vector = lanes.irregular_atoms(&site.address).is_empty()
            && lanes.place(b, &site.address, site.scalar).direction().is_some();
        if !is_vector || lanes.varies(site.when) || b.target.avx512 {
            return lanes.store(b, &fresh.site(site), pieces);
        }
        // The loop itself has written the other lanes, so storing their values back invents nothing.
        let old = lanes.load(b, site, self.exact);
        let spans = lanes.spans(b, site.scalar).into_iter().zip(pieces);
        let blend = |(span, &new)| {
            let Wide::Cuts(cuts) = &old else { unreachable!("neighbouring lanes differ") };
            let (is_fresh, old) = (lanes.vector(b, fresh.mask, span), b.take(&cuts[0], span));
            b.select(is_fresh, new, old)
        };
        let blended: Vec<_> = spans.map(blend).collect();
        lanes.store(b, site, &blended);
    }
}
