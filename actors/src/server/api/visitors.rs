//! The REST routes for visitors: listing, looking up, dismissing and teleporting them, and unlocking their waypoints.

use std::collections::BTreeSet;

use axum::Json;
use axum::body::Bytes;
use axum::extract::Path;
use axum::http::StatusCode;
use enfilade_authoring::{RequestError, find_waypoint};
use enfilade_messages::command::Command;
use enfilade_messages::definition::WaypointId;
use enfilade_messages::edit::AuditAction;
use enfilade_messages::geometry::Pose;
use enfilade_messages::hyper::Point;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Request, Saved, Teleport, Via};
use enfilade_messages::{Code, Problem, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{AdminRoom, Failure, not_found, read};
use crate::EditLogOp;
use crate::server::off_thread;
use crate::server::room_feed::Presence;

#[derive(Deserialize)]
pub(super) struct VisitorParam {
    who: String,
}

#[derive(Deserialize)]
struct WaypointBody {
    waypoint: String,
}

pub(super) async fn list(AdminRoom { room, .. }: AdminRoom) -> Json<Value> {
    let everybody = room.room_feed.presences(None).await;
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

/// Shows what the store has of a visitor, who need not be in the room.
pub(super) async fn one(
    admin_room: AdminRoom,
    Path(VisitorParam { who }): Path<VisitorParam>,
) -> Result<Json<Value>, Failure> {
    let (id, name) = admin_room.visitor(who).await?;
    let is_here = admin_room.is_here(id);
    let Saved { unlocked, visited, bookmark, .. } =
        off_thread(move || admin_room.room.room_services.options.store.recall(&admin_room.room.name, id)).await?;
    let last = bookmark.map(|at| json!({ "layer": at.space, "position": Point(at.pose.point()) }));
    let unlocked = names(&unlocked);
    Ok(Json(
        json!({ "id": id, "name": name, "isHere": is_here, "unlocked": unlocked, "visited": visited, "last": last }),
    ))
}

pub(super) async fn dismiss(
    admin_room: AdminRoom,
    Path(VisitorParam { who }): Path<VisitorParam>,
) -> Result<StatusCode, Failure> {
    let (id, name) = admin_room.visitor(who).await?;
    admin_room.check_reachable(id).await?;
    if !admin_room.room.session_manager.dismiss(id).await {
        return Err(absent(&name));
    }
    admin_room.audit("visitor:dismiss", id, &name, String::new()).await
}

pub(super) async fn unlock(
    admin_room: AdminRoom,
    Path(VisitorParam { who }): Path<VisitorParam>,
    body: Bytes,
) -> Result<StatusCode, Failure> {
    let (waypoint, _) = admin_room.waypoint(&read::<WaypointBody>(&body)?.waypoint)?;
    let (id, name) = admin_room.visitor(who).await?;
    let room = admin_room.room.clone();
    admin_room.audit("waypoint:grant", id, &name, waypoint.to_string()).await?;
    off_thread(move || {
        // The grant is stored first, since the visitor may be away. The command then tells any live session.
        let saved = Saved::default().with_unlocked([waypoint.clone()].into());
        room.room_services.options.store.keep(&room.name, id, &saved)?;
        room.room_feed.send(Command::Unlock(id, waypoint)).then_some(StatusCode::NO_CONTENT).ok_or_else(busy)
    })
    .await
    .map_err(Failure::from)
}

pub(super) async fn teleport(
    admin_room: AdminRoom,
    Path(VisitorParam { who }): Path<VisitorParam>,
    body: Bytes,
) -> Result<StatusCode, Failure> {
    let (waypoint, pose) = admin_room.waypoint(&read::<WaypointBody>(&body)?.waypoint)?;
    let (id, name) = admin_room.visitor(who).await?;
    if !admin_room.is_here(id) {
        return Err(absent(&name));
    }
    admin_room.check_reachable(id).await?;
    let via = Via::Waypoint;
    let through = Some(waypoint.key.clone());
    let teleport = Teleport { via, through, ..Teleport::to(waypoint.space.clone(), pose) };
    if !admin_room.room.room_feed.send(Command::Travel(id, Request::Teleport(Box::new(teleport)))) {
        return Err(busy().into());
    }
    admin_room.audit("visitor:teleport", id, &name, waypoint.to_string()).await
}

impl AdminRoom {
    /// Finds the one visitor whom an id or a name means. An id wins over a name, and somebody who is in the room wins
    /// over a namesake who is not.
    async fn visitor(&self, who: String) -> Result<(VisitorId, String), Failure> {
        let store = self.room.room_services.options.store.clone();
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
        self.room.room_feed.interest_index.load().layer_of(id).is_some()
    }

    /// Fails if the visitor's node does not answer, since a command that is sent there would be lost.
    async fn check_reachable(&self, id: VisitorId) -> Result<()> {
        let is_cut_off = self.room.room_feed.presences(Some(id)).await.is_empty() && self.is_here(id);
        let message = "the node that they are with does not answer; try again";
        if is_cut_off { Err(Problem::new(Code::Cancelled, message)) } else { Ok(()) }
    }

    fn waypoint(&self, name: &str) -> Result<(WaypointId, Pose), RequestError> {
        find_waypoint(&self.room.world_revision.load().world_source.atlas, name)
    }

    /// Adds an action on a visitor to the audit trail, and returns the status for success.
    async fn audit(&self, action: &str, id: VisitorId, name: &str, detail: String) -> Result<StatusCode, Failure> {
        let room = self.room.clone();
        let subject = format!("{name} (#{})", id.0);
        let audit_action = AuditAction::new(self.admin.clone(), action.to_owned(), subject, detail);
        off_thread(move || room.room_services.options.store.record(&room.name, &audit_action, EditLogOp::Keep)).await?;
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
