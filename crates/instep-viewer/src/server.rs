//! The HTTP server: one file's data and the page, on loopback, for that page alone.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use tokio::sync::oneshot;

use crate::frame::FrameRequest;
use crate::index::{Index, IndexRequest, Room, Topic};
use crate::viewer::Content;
use crate::{Viewer, page};

const SECRET_BYTES: usize = 16;
const JSON: [(&str, &str); 1] = [("content-type", "application/json")];
/// On every answer. The page loads only its own files, and can never turn text into markup.
const HEADERS: [(&str, &str); 4] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    // The next file may be served on the same port.
    ("cache-control", "no-store"),
];

/// A running server, on a thread of its own. Dropping it stops it.
pub struct Server {
    url: String,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

struct Shared {
    /// The first step of every path that gives data.
    secret: String,
    /// The values of `Host` that mean this server.
    hosts: Vec<String>,
    about: Bytes,
    content: Mutex<Content>,
    index: Option<Index>,
}

impl Viewer {
    /// Starts to serve the page at [`Server::url`]. With port 0, the system picks a free port.
    ///
    /// # Errors
    /// If the address is not on loopback, or cannot be bound.
    pub fn listen(self, address: SocketAddr) -> io::Result<Server> {
        if !address.ip().is_loopback() {
            let refusal = "the viewer does not encrypt, so it listens only on loopback. From \
                           another machine, use a tunnel such as `ssh -L`";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, refusal));
        }
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        let mut secret = [0; SECRET_BYTES];
        getrandom::fill(&mut secret).map_err(io::Error::other)?;
        let secret = URL_SAFE_NO_PAD.encode(secret);
        let url = format!("http://{address}/{secret}/");
        let shared = Arc::new(Shared {
            secret,
            hosts: hosts(address),
            about: serde_json::to_vec(&self.about)?.into(),
            content: Mutex::new(self.content),
            index: self.origin.map(|origin| Index::start(origin, Room::FULL)).transpose()?,
        });
        let router = Router::new()
            .route("/{secret}/about", get(about))
            .route("/{secret}/frame", get(frame))
            .route("/{secret}/index/{topic}", get(index))
            .route_layer(from_fn_with_state(Arc::clone(&shared), require_secret))
            .fallback(get(file))
            .layer(from_fn_with_state(Arc::clone(&shared), guard))
            .with_state(shared);
        runtime.spawn(axum::serve(listener, router).into_future());
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Server { url, running: Some((stop, thread)) })
    }
}

impl Server {
    /// The page's address. It holds a secret, which keeps other users of the machine out.
    pub fn url(&self) -> String {
        self.url.clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn hosts(address: SocketAddr) -> Vec<String> {
    let whole = [address.to_string(), format!("localhost:{}", address.port())];
    // A browser leaves the usual port out.
    let bare = whole.iter().filter_map(|host| host.strip_suffix(":80"));
    bare.chain(whole.iter().map(String::as_str)).map(str::to_owned).collect()
}

/// Another `Host` is a site that has pointed its own name at loopback. Another `Origin`, or a fetch
/// that the browser says is from elsewhere, is a site's script.
fn is_own(headers: &HeaderMap, hosts: &[String]) -> bool {
    let all = |name| headers.get_all(name).iter().map(|value| value.to_str().unwrap_or_default());
    let [host] = Vec::from_iter(all("host"))[..] else { return false };
    let is_link = all("sec-fetch-mode").eq(["navigate"]);
    hosts.iter().any(|own| own.eq_ignore_ascii_case(host))
        && all("origin").all(|origin| origin.strip_prefix("http://") == Some(host))
        && (is_link || all("sec-fetch-site").all(|site| matches!(site, "same-origin" | "none")))
}

async fn guard(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let mut response = if is_own(request.headers(), &shared.hosts) {
        next.run(request).await
    } else {
        let refusal =
            format!("this viewer answers only its own page, http://{}/\n", shared.hosts[0]);
        (StatusCode::FORBIDDEN, refusal).into_response()
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn require_secret(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Response {
    let given = request.uri().path().split('/').nth(1).unwrap_or_default();
    // Every byte is compared, so that the time taken tells nothing.
    let differences = given.bytes().zip(shared.secret.bytes()).fold(0, |all, (a, b)| all | a ^ b);
    if given.len() == shared.secret.len() && differences == 0 {
        next.run(request).await
    } else {
        (StatusCode::FORBIDDEN, "this is not the address that `view` printed").into_response()
    }
}

async fn file(uri: Uri) -> Result<impl IntoResponse, StatusCode> {
    let (media_type, text) = page::find(uri.path()).ok_or(StatusCode::NOT_FOUND)?;
    Ok(([(header::CONTENT_TYPE, media_type)], text))
}

async fn about(State(shared): State<Arc<Shared>>) -> impl IntoResponse {
    (JSON, shared.about.clone())
}

async fn frame(State(shared): State<Arc<Shared>>, Query(request): Query<FrameRequest>) -> Response {
    off_thread(move || {
        let (id, mut content) = (request.id(), shared.content.lock().ok()?);
        let frame = match &shared.index {
            Some(index) => index.frame(id, || content.frame(request)),
            None => content.frame(request),
        };
        Some(frame.to_bytes().into_response())
    })
    .await
}

async fn index(
    State(shared): State<Arc<Shared>>,
    Path((_, topic)): Path<(String, Topic)>,
    Query(request): Query<IndexRequest>,
) -> Response {
    off_thread(move || {
        let answer = shared.index.as_ref().map(|index| index.answer(topic, &request).to_string());
        Some(answer.map(|answer| (JSON, answer)).ok_or(StatusCode::NOT_FOUND).into_response())
    })
    .await
}

/// `make` gives none if an earlier request has panicked.
async fn off_thread(make: impl FnOnce() -> Option<Response> + Send + 'static) -> Response {
    let panicked =
        || (StatusCode::INTERNAL_SERVER_ERROR, "the viewer has panicked").into_response();
    tokio::task::spawn_blocking(make).await.ok().flatten().unwrap_or_else(panicked)
}
