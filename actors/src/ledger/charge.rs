//! The ledger's part in a cluster. A hand-off to a layer that is not in its charge is begun here, and finished by the ledger that
//! has that layer; so is the stay of anybody whose layer is taken away.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::{Saved, Standing};
use enfilade_messages::protocol::{Claim, Directive, Dispatch, Dossier, Estate, Referral, Sealed, WorldMsg};
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::VisitorView;
use serde::{Deserialize, Serialize};

use super::Ledger;
use super::account::{Account, News, Question};
use super::handoff::Cause;
use crate::kernel::{Outbox, address};

/// The layers that this runtime acts for. Outside a cluster it has no list, and acts for all.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Charge(Option<Arc<BTreeSet<SpaceId>>>);

impl Charge {
    pub(super) fn has(&self, layer: &SpaceId) -> bool {
        self.0.as_ref().is_none_or(|layers| layers.contains(layer))
    }

    pub(super) fn dispatch(&self, dispatch: &Dispatch, out: &mut Outbox) {
        if self.0.is_some() {
            out.emit(Event::Dispatched { dispatch: Sealed::new(dispatch) });
        }
    }

    pub(super) fn brief_world(&self, out: &mut Outbox) {
        if let Some(layers) = &self.0 {
            out.send(address::world(), WorldMsg::Charge(layers.iter().cloned().collect()));
        }
    }
}

impl Ledger {
    pub(super) fn follow(&mut self, directive: Directive, out: &mut Outbox) {
        match directive {
            Directive::Charge(layers) => self.take_charge(layers, out),
            Directive::Lodge(visitor, dossier) => self.take_in(visitor, *dossier, out),
            Directive::Flag(name, is_set) => _ = self.apply_flags([(name, is_set)], out),
        }
    }

    fn take_charge(&mut self, layers: BTreeMap<SpaceId, Option<Box<Estate>>>, out: &mut Outbox) {
        let now = Arc::new(BTreeSet::from_iter(layers.keys().cloned()));
        let before = self.charge.0.replace(now.clone()).unwrap_or_default();
        // Their gateway may be stopping too.
        if !before.is_subset(&now) {
            self.save_all(out);
        }
        self.refer_strays(out);
        let Some(realm) = self.checkpoint.live.as_ref().filter(|_| before != now) else { return };
        for layer in before.difference(&now) {
            let estate = self.furniture.estate(&realm.key(layer), out.tick());
            self.charge.dispatch(&Dispatch::Ceded(layer.clone(), estate.map(Box::new)), out);
        }
        for (layer, estate) in layers.into_iter().filter(|(layer, _)| !before.contains(layer)) {
            self.furniture.inherit(realm.key(&layer), estate.map(|estate| *estate), out);
        }
        self.charge.brief_world(out);
    }

    /// Sends away the guests who are bound for another's layer. One that has been removed is nobody's, so they are moved out of it
    /// here.
    pub(super) fn refer_strays(&mut self, out: &mut Outbox) {
        let (Some(realm), Some(_)) = (&self.checkpoint.live, &self.charge.0) else { return };
        let strays = self.visitors.values().filter_map(|account| {
            let layer = &account.space.as_ref().or(account.whereabouts.as_ref().map(|it| &it.space))?.id;
            let is_stray = !self.charge.has(layer) && realm.atlas.layer(layer).is_some();
            Some((account.id, is_stray.then(|| account.referral(layer, out.tick()))??))
        });
        for (visitor, referral) in Vec::from_iter(strays) {
            self.strike_off(visitor, out);
            self.charge.dispatch(&Dispatch::Referred(visitor, Box::new(referral)), out);
        }
    }

    fn take_in(&mut self, visitor: VisitorId, mut dossier: Dossier, out: &mut Outbox) {
        let Some(realm) = self.checkpoint.live.clone() else { return };
        self.charge.dispatch(&Dispatch::Lodged(visitor, dossier.stint), out);
        match dossier.view.take() {
            None => self.receive(visitor, dossier.licence.clone(), out),
            Some(view) => {
                let guest = self.strike_off(visitor, out).and_then(|before| before.guest);
                let account = self.visitors.entry(visitor).or_insert(Account::new(visitor));
                account.guest = guest;
                account.license(dossier.licence.clone());
                account.carry_on(view, &dossier, &realm, out.tick());
                account.lodge(&realm, &self.flags, out);
                self.company.adopt(visitor, dossier.licence.member.clone());
            }
        }
        if let Some(guest) = self.visitors.get_mut(&visitor).and_then(|account| account.guest.as_mut()) {
            guest.begin_stint(dossier, out.tick());
        }
    }
}

impl Account {
    /// None for a visitor of the host's own, who stays in the runtime that they were added to.
    fn referral(&self, layer: &SpaceId, tick: u64) -> Option<Referral> {
        let (mut dossier, heard) = self.guest.as_ref()?.end_stint(tick);
        dossier.view = self.view.clone().map(|view| VisitorView { standing: self.standing.clone(), ..view });
        if let Some((_, Cause::Passage(passage))) = &self.handoff {
            dossier.passage = Some((**passage).clone());
        }
        let asked = self.question.iter().filter_map(|it| if let Question::Request(it) = it { Some(it) } else { None });
        dossier.claims.splice(..0, asked.chain(&self.agenda.request).cloned().map(Claim::Travel));
        Some(Referral { layer: layer.clone(), heard, dossier })
    }

    fn carry_on(&mut self, mut view: VisitorView, dossier: &Dossier, realm: &Realm, tick: u64) {
        let Standing { cooldowns, .. } = Arc::make_mut(&mut view.standing);
        cooldowns.values_mut().for_each(|until| *until = (*until + tick).saturating_sub(dossier.tick));
        view.space = realm.key(&view.space.id);
        self.standing = view.standing.clone();
        self.progress.learn(realm.generation, Some(Saved::default()), None);
        match &dossier.passage {
            Some(passage) => {
                self.note_passage(passage, realm, tick);
                self.space = Some(realm.key(&passage.to));
                self.handoff = Some((passage.entry, Cause::Passage(Box::new(passage.clone()))));
            }
            None => (self.space, self.agenda.news, self.agenda.is_unseen) = (Some(view.space.clone()), News::All, true),
        }
        self.view = Some(view);
        self.admit();
    }
}
