//! The web page that `pack` writes and `serve` shows: the browser client's files, the HTML round them, and a poster.

mod html;
mod packed;
mod poster;

use std::sync::Arc;

use enfilade_actors::server::Page;
use enfilade_assets::Library;
use enfilade_messages::settings::Body;
use enfilade_messages::snapshot::Snapshot;
use html::PageContents;
pub(crate) use packed::write_packed_page;

/// The client's files, each with its path from the page. There are none unless `app/web/build` has been run.
static CLIENT_FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/client_files.rs"));

/// What `pack` and `serve` say when there is no client.
pub(crate) const NO_CLIENT: &str =
    "there is no web page, only the world for `enfilade`; to add one, run app/web/build and build this program again";
/// What they say when a page will not be a secure context.
pub(crate) const NO_WEBGPU: &str =
    "browsers allow WebGPU only on HTTPS or localhost, so visitors who come by http:// will draw on the CPU";

pub(crate) fn has_client() -> bool {
    !CLIENT_FILES.is_empty()
}

/// The page of a server, if there is a client.
pub(crate) fn served_page(library: &Library, body: Body) -> Option<Arc<dyn Page>> {
    has_client().then(|| Arc::new(ServedPage { library: library.clone(), body }) as _)
}

struct ServedPage {
    library: Library,
    body: Body,
}

impl Page for ServedPage {
    fn html(&self, public_name: Option<&str>) -> String {
        let title = public_name.unwrap_or("Enfilade");
        PageContents { title, is_shared: true, has_poster: public_name.is_some(), ..PageContents::default() }.to_html()
    }

    fn file(&self, path: &str) -> Option<&'static [u8]> {
        CLIENT_FILES.iter().find(|(own, _)| *own == path).map(|(_, contents)| *contents)
    }

    fn poster(&self, snapshot: &Snapshot) -> Option<Vec<u8>> {
        poster::draw(snapshot, &self.library, self.body).ok()
    }
}
