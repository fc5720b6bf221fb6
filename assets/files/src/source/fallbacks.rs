//! Opens the first of a file's alternative URLs that exists.

use enfilade_messages::{Code, Problem, Result};

use super::{Blob, Files, is_remote};

/// Opens `url` or, if it is missing, the first fallback that exists. HTML counts as missing, since many web servers
/// answer for a missing file with their front page. So does a server's refusal, which is how S3 answers for one.
pub fn first_of(files: &dyn Files, url: &str, fallbacks: &[String]) -> Result<Blob> {
    if url.is_empty() {
        return Err(Problem::new(Code::Refused, "its url is empty, or is one that its space file may not name"));
    }
    let is_absent = |found: &Result<Blob>| match found {
        Ok(file) => file.head(64).is_ok_and(|head| head.trim_ascii_start().starts_with(b"<")),
        Err(problem) => problem.code == Code::Unreadable || (problem.code == Code::Refused && is_remote(&problem.file)),
    };
    let first = files.open(url);
    let others = fallbacks.iter().filter(|url| !url.is_empty() && is_absent(&first));
    others.map(|url| files.open(url)).find(|found| !is_absent(found)).unwrap_or(first)
}
