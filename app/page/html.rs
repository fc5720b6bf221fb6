//! Writes the page's HTML, which has no inline script or style, and so suits a strict Content-Security-Policy.

use html_escape::encode_double_quoted_attribute as escape;

use super::{CLIENT_FILES, poster};

#[derive(Default)]
pub(super) struct PageContents<'a> {
    pub title: &'a str,
    /// Whether the page joins the server that it came from. Otherwise it opens the `world.json` beside it.
    pub is_shared: bool,
    pub has_poster: bool,
    /// Whether the world has scripts or props, and so needs the full module from the start.
    pub has_scripts: bool,
    /// The page's own URL, with a slash at its end. A link's preview needs its picture's whole URL.
    pub base_url: Option<&'a str>,
    /// The files that the first space needs, which are fetched while the engine starts.
    pub preloads: &'a [String],
}

impl PageContents<'_> {
    pub(super) fn to_html(&self) -> String {
        let module = client_file(if self.has_scripts { "full" } else { "plain" }, "bin");
        let mut head = vec![format!(r#"<link rel="preload" as="fetch" crossorigin href="{module}">"#)];
        let base_url = escape(self.base_url.unwrap_or_default());
        if self.base_url.is_some() {
            head.push(format!(r#"<meta property="og:url" content="{base_url}">"#));
        }
        let mut poster_element = String::new();
        if self.has_poster {
            head.push(format!(r#"<meta property="og:image" content="{base_url}{}">"#, poster::PATH));
            head.push(r#"<meta name="twitter:card" content="summary_large_image">"#.to_owned());
            poster_element =
                format!("      <img slot=\"poster\" src=\"{}\" alt=\"\" fetchpriority=\"high\">\n", poster::PATH);
        }
        format!(
            include_str!("index.html"),
            title = escape(self.title),
            style_sheet = client_file("page", "css"),
            head = String::from_iter(head.iter().map(|element| format!("    {element}\n"))),
            attributes = self.viewer_attributes(),
            poster = poster_element,
        )
    }

    fn viewer_attributes(&self) -> String {
        if self.is_shared {
            return r#"src="./" join"#.to_owned();
        }
        let scripts = if self.has_scripts { " scripts" } else { "" };
        format!(r#"src="world.json"{scripts} preload="world.json {}""#, escape(&self.preloads.join(" ")))
    }
}

/// The path of the client's file that has this stem and extension, with a hash between them.
fn client_file(stem: &str, extension: &str) -> &'static str {
    let prefix = format!("enfilade/{stem}.");
    let mut paths = CLIENT_FILES.iter().map(|(path, _)| *path);
    paths.find(|path| path.starts_with(&prefix) && path.ends_with(extension)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_or_a_url_stays_text() {
        let markup = r#""></title><script>&"#;
        let html =
            PageContents { title: markup, base_url: Some(markup), has_poster: true, ..Default::default() }.to_html();
        assert_eq!(html.matches("&quot;&gt;&lt;/title&gt;&lt;script&gt;&amp;").count(), 5);
        assert_eq!(html.matches("<script").count(), 1);
    }
}
