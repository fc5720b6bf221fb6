//! A real HTTP server on loopback, which misbehaves to order.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use flate2::Compression;
use flate2::write::GzEncoder;
use rustls::pki_types::PrivateKeyDer;

/// What is done with one request.
#[derive(Clone, Copy, Debug)]
pub enum Answer {
    /// With ranges and a validator.
    Well,
    /// With neither.
    Plainly,
    /// Well, with `Cache-Control: no-store`.
    Confidentially,
    Status(u16),
    /// With 503, and a `Retry-After` of so many seconds.
    Busy(u32),
    Redirect(&'static str),
    /// Well, but gzipped whatever was asked for.
    Gzipped,
    /// Well or gzipped, but the connection is closed after so many bytes of the body.
    Cut(usize),
    GzippedAndCut(usize),
    /// The same, but it is left open.
    Stall(usize),
    /// Stalled, with `Cache-Control: no-store`.
    ConfidentiallyStall(usize),
    /// Cut, with no length stated, so that it seems whole.
    QuietlyCut(usize),
    /// Cut, with ranges but no validator.
    NamelesslyCut(usize),
    /// With this day of January as the only validator, and no heed for `If-Range`. It is cut after so many bytes.
    /// A request that has that day or a later one gets 304.
    Dated(u8, usize),
    /// Well if the query has a signature, and otherwise with 403.
    IfSigned,
    /// Not even a status line.
    Silence,
}

#[derive(Default)]
struct Script {
    /// The last answer for a path is given again and again.
    answers: BTreeMap<String, VecDeque<Answer>>,
    /// Each request's path, then the byte that it asked to start from, if any, and the status that it got.
    log: Vec<String>,
    /// Every header of every request, as a line.
    headers: Vec<String>,
}

pub struct Server {
    pub url: String,
    script: Arc<Mutex<Script>>,
}

impl Server {
    pub fn of(folder: PathBuf) -> Self {
        Self::start(folder, None)
    }

    /// One that speaks HTTPS, and the certificate to trust it by.
    pub fn secure(folder: PathBuf) -> (Self, String) {
        let rcgen::CertifiedKey { cert, signing_key } =
            rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivateKeyDer::try_from(signing_key.serialize_der()).unwrap();
        #[allow(deprecated, reason = "ring is the provider that the product uses")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = rustls::ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![cert.der().clone()], key);
        (Self::start(folder, Some(Arc::new(config.unwrap()))), cert.pem())
    }

    fn start(folder: PathBuf, tls: Option<Arc<rustls::ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = Arc::<Mutex<Script>>::default();
        let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
        let shared = script.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let folder = folder.clone();
                let script = shared.clone();
                let tls = tls.clone();
                std::thread::spawn(move || match tls.map(|config| rustls::ServerConnection::new(config).unwrap()) {
                    Some(session) => serve(rustls::StreamOwned::new(session, stream), folder, &script),
                    None => serve(stream, folder, &script),
                });
            }
        });
        Self { url, script }
    }

    pub fn at(&self, path: &str) -> String {
        format!("{}/{path}", self.url)
    }

    pub fn answer(&self, path: &str, answers: impl Into<VecDeque<Answer>>) {
        self.script.lock().unwrap().answers.insert(path.to_owned(), answers.into());
    }

    /// The values that a header has had, in all requests.
    pub fn values_of(&self, header: &str) -> Vec<String> {
        let script = self.script.lock().unwrap();
        script
            .headers
            .iter()
            .filter_map(|line| Some(line.strip_prefix(header)?.strip_prefix(": ")?.to_owned()))
            .collect()
    }

    /// The requests since this was last called.
    pub fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.script.lock().unwrap().log)
    }
}

fn serve(mut stream: impl Read + Write, folder: PathBuf, script: &Mutex<Script>) -> io::Result<()> {
    let lines: Vec<String> =
        BufReader::new(&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some(target) = lines.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
    let path = percent_encoding::percent_decode_str(&target.split('?').next().unwrap()[1..]).decode_utf8_lossy();
    let header = |name: &str| lines.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let mut script = script.lock().unwrap();
    script.headers.extend_from_slice(&lines[1..]);
    let answers = script.answers.entry(path.to_string()).or_insert([Answer::Well].into());
    let answer = if answers.len() > 1 { answers.pop_front().unwrap() } else { answers[0] };

    let file = std::fs::read(folder.join(&*path));
    let mut headers = String::new();
    let is_found = file.is_ok();
    let mut body = file.unwrap_or_default();
    if let Answer::Gzipped | Answer::GzippedAndCut(_) = answer {
        let mut zipper = GzEncoder::new(Vec::new(), Compression::fast());
        zipper.write_all(&body)?;
        body = zipper.finish()?;
        headers = "Content-Encoding: gzip\r\n".to_owned();
    }
    let etag =
        format!("\"{:x}\"", body.iter().fold(0_u64, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into())));
    let from: Option<usize> =
        header("range").and_then(|range| range.strip_prefix("bytes=")?.strip_suffix('-')?.parse().ok());
    let date = match answer {
        Answer::Dated(day, _) => Some(format!("Mon, {day:02} Jan 2024 00:00:00 GMT")),
        _ => None,
    };
    let is_range_heeded = date.is_some() || header("if-range").is_none_or(|tag| tag == etag);
    let (status, sent) = match (answer, from.filter(|_| is_range_heeded)) {
        (Answer::IfSigned, _) if !target.contains("sig=") => (403, &[][..]),
        (Answer::Status(status), _) => (status, &[][..]),
        (Answer::Busy(seconds), _) => {
            headers += &format!("Retry-After: {seconds}\r\n");
            (503, &[][..])
        }
        (Answer::Redirect(to), _) => {
            headers += &format!("Location: {to}\r\n");
            (302, &[][..])
        }
        _ if !is_found => (404, &[][..]),
        (Answer::Plainly, _) => (200, &body[..]),
        _ if header("if-none-match") == Some(&etag) => (304, &[][..]),
        _ if date.is_some() && header("if-modified-since") >= date.as_deref() => (304, &[][..]),
        (_, Some(from)) => {
            headers += &format!("Content-Range: bytes {from}-{}/{}\r\n", body.len() - 1, body.len());
            (206, &body[from..])
        }
        (_, None) => (200, &body[..]),
    };
    if let Some(date) = date {
        headers += &format!("Last-Modified: {date}\r\nDate: Mon, 15 Jan 2024 00:00:00 GMT\r\n");
    } else if !matches!(answer, Answer::Plainly | Answer::NamelesslyCut(_)) {
        headers += &format!("ETag: {etag}\r\n");
    }
    if let Answer::Confidentially | Answer::ConfidentiallyStall(_) = answer {
        headers += "Cache-Control: private, no-store\r\n";
    }
    if !matches!(answer, Answer::QuietlyCut(_)) {
        headers += &format!("Content-Length: {}\r\n", sent.len());
    }
    script.log.push(format!("{path} {}{status}", from.map_or(String::new(), |from| format!("from {from} "))));
    drop(script);

    if !matches!(answer, Answer::Silence) {
        write!(stream, "HTTP/1.1 {status} -\r\nConnection: close\r\n{headers}\r\n")?;
        let (Answer::Cut(most)
        | Answer::GzippedAndCut(most)
        | Answer::Dated(_, most)
        | Answer::Stall(most)
        | Answer::ConfidentiallyStall(most)
        | Answer::QuietlyCut(most)
        | Answer::NamelesslyCut(most)) = answer
        else {
            return stream.write_all(sent).and_then(|()| stream.flush());
        };
        stream.write_all(&sent[..most.min(sent.len())]).and_then(|()| stream.flush())?;
    }
    if let Answer::Stall(_) | Answer::ConfidentiallyStall(_) | Answer::Silence = answer {
        io::copy(&mut stream, &mut io::sink())?;
    }
    Ok(())
}
