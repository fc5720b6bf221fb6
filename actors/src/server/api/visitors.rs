//! What an admin can do for a visitor, or to one.

use std::collections::BTreeSet;

use axum::Json;
use axum::body::Bytes;
use axum::extract::Path;
use axum::http::StatusCode;
use enfilade_messages::command::Command;
use enfilade_messages::definition::WaypointId;
use enfilade_messages::edit::Deed;
use enfilade_messages::geometry::Pose;
use enfilade_messages::hyper::Point;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Request, Saved, Summons, Via};
use enfilade_messages::{Code, Problem, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Desk, Failure, not_found, read};
use crate::Amendment;
use crate::server::off_thread;
use crate::server::playhouse::Presence;

#[derive(Deserialize)]
pub(super) struct Who {
    who: String,
}

#[derive(Deserialize)]
struct Order {
    waypoint: String,
}

pub(super) async fn list(Desk { room, .. }: Desk) -> Json<Value> {
    let everybody = room.playhouse.census(None).await;
    let snapshot = room.link.snapshot();
    let describe = |Presence { id, member, layer, pose, unlocked }| {
        json!({
            "id": id,
            "name": member.name,
            "isGuide": member.is_guide,
            "layer": layer,
            "position": snapshot.coordinates(&layer, pose.point()),
            "yaw": pose.yaw,
            "unlocked": names(&unlocked),
        })
    };
    Json(everybody.into_iter().map(describe).collect())
}

/// What the store has of a visitor, who need not be here.
pub(super) async fn one(desk: Desk, Path(Who { who }): Path<Who>) -> Result<Json<Value>, Failure> {
    let (id, name) = desk.visitor(who).await?;
    let is_here = desk.is_here(id);
    let Saved { unlocked, visited, bookmark, .. } =
        off_thread(move || desk.room.house.options.store.recall(&desk.room.name, id)).await?;
    let last = bookmark.map(|at| json!({ "layer": at.space, "position": Point(at.pose.point()) }));
    let unlocked = names(&unlocked);
    Ok(Json(
        json!({ "id": id, "name": name, "isHere": is_here, "unlocked": unlocked, "visited": visited, "last": last }),
    ))
}

pub(super) async fn dismiss(desk: Desk, Path(Who { who }): Path<Who>) -> Result<StatusCode, Failure> {
    let (id, name) = desk.visitor(who).await?;
    desk.check_reach(id).await?;
    if !desk.room.usher.dismiss(id).await {
        return Err(absent(&name));
    }
    desk.note("visitor:dismiss", id, &name, String::new()).await
}

pub(super) async fn unlock(desk: Desk, Path(Who { who }): Path<Who>, body: Bytes) -> Result<StatusCode, Failure> {
    let (waypoint, _) = desk.waypoint(&read::<Order>(&body)?.waypoint)?;
    let (id, name) = desk.visitor(who).await?;
    let room = desk.room.clone();
    desk.note("waypoint:grant", id, &name, waypoint.to_string()).await?;
    off_thread(move || {
        let saved = Saved::default().with_unlocked([waypoint.clone()].into());
        room.house.options.store.keep(&room.name, id, &saved)?;
        room.playhouse.send(Command::Unlock(id, waypoint)).then_some(StatusCode::NO_CONTENT).ok_or_else(busy)
    })
    .await
    .map_err(Failure::from)
}

pub(super) async fn teleport(desk: Desk, Path(Who { who }): Path<Who>, body: Bytes) -> Result<StatusCode, Failure> {
    let (waypoint, pose) = desk.waypoint(&read::<Order>(&body)?.waypoint)?;
    let (id, name) = desk.visitor(who).await?;
    desk.is_here(id).then_some(()).ok_or_else(|| absent(&name))?;
    desk.check_reach(id).await?;
    let via = Via::Waypoint;
    let through = Some(waypoint.key.clone());
    let summons = Summons { via, through, ..Summons::to(waypoint.space.clone(), pose) };
    desk.room
        .playhouse
        .send(Command::Travel(id, Request::Summons(Box::new(summons))))
        .then_some(())
        .ok_or_else(busy)?;
    desk.note("visitor:teleport", id, &name, waypoint.to_string()).await
}

impl Desk {
    /// The one visitor whom an id or a name means. Somebody who is here comes before any namesake who is not.
    async fn visitor(&self, who: String) -> Result<(VisitorId, String), Failure> {
        let store = self.room.house.options.store.clone();
        let wanted = who.trim_start_matches('#').to_owned();
        let mut found = off_thread(move || store.find(&wanted)).await?;
        let has_id = |(id, _): &(VisitorId, String)| who.trim_start_matches('#').parse() == Ok(id.0);
        let is_here = |(id, _): &(VisitorId, String)| self.is_here(*id);
        for is_better in [&has_id as &dyn Fn(&_) -> bool, &is_here] {
            if found.iter().any(is_better) {
                found.retain(is_better);
            }
        }
        match &found[..] {
            [one] => Ok(one.clone()),
            [] => Err(not_found(format!("no visitor is called {who:?}"))),
            _ => {
                let ids = Vec::from_iter(found.iter().take(8).map(|(id, _)| id.0));
                Err(Problem::new(Code::Invalid, format!("several are called {who:?}; use an id, such as {ids:?}"))
                    .into())
            }
        }
    }

    fn is_here(&self, id: VisitorId) -> bool {
        self.room.playhouse.scene.load().layer_of(id).is_some()
    }

    /// An order that is sent to a node which does not answer would be lost.
    async fn check_reach(&self, id: VisitorId) -> Result<()> {
        let is_cut_off = self.room.playhouse.census(Some(id)).await.is_empty() && self.is_here(id);
        let message = "the node that they are with does not answer; try again";
        (!is_cut_off).then_some(()).ok_or_else(|| Problem::new(Code::Cancelled, message))
    }

    fn waypoint(&self, name: &str) -> Result<(WaypointId, Pose)> {
        enfilade_assets::find_waypoint(&self.room.printing.load().edition.atlas, name)
    }

    async fn note(&self, action: &str, id: VisitorId, name: &str, detail: String) -> Result<StatusCode, Failure> {
        let room = self.room.clone();
        let subject = format!("{name} (#{})", id.0);
        let deed = Deed::new(self.admin.clone(), action.to_owned(), subject, detail);
        off_thread(move || room.house.options.store.record(&room.name, &deed, Amendment::Keep)).await?;
        Ok(StatusCode::NO_CONTENT)
    }
}

fn names(waypoints: &BTreeSet<WaypointId>) -> Vec<String> {
    waypoints.iter().map(WaypointId::to_string).collect()
}

fn absent(name: &str) -> Failure {
    not_found(format!("{name:?} is not in this room now"))
}

fn busy() -> Problem {
    Problem::new(Code::Cancelled, "the room takes no more commands just now; try again")
}
