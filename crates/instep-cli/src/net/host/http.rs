//! The admin API's socket, and the limits on each connection.

use std::convert::identity;
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio::sync::oneshot;
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};

use super::api::{Answer, Api};
use crate::Failure;
use crate::net::log;

/// Past this, the oldest that has not shown the token is closed, or else the newcomer.
const MAX_CONNECTIONS: usize = 256;
const MAX_HEAD_BYTES: usize = 16 << 10;
/// The time for a request's head to come. It also closes a connection that is idle.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// After this, a connection takes no further request. So one that reads nothing cannot stay.
const CONNECTION_LIFE: Duration = Duration::from_secs(60);
/// How long the rest of a refused request is read, so that its sender gets to read the answer.
const LINGER: Duration = Duration::from_secs(1);
/// The pause after `accept` has failed, as when the process has too many files open.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// It is bound, and answers nothing yet.
pub(super) struct AdminSocket {
    pub(super) address: SocketAddr,
    listener: tokio::net::TcpListener,
    runtime: Runtime,
}

pub(super) struct AdminServer {
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

impl AdminSocket {
    pub(super) fn bind(wanted: &str) -> Result<AdminSocket, Failure> {
        let bind = || -> io::Result<AdminSocket> {
            let listener = TcpListener::bind(wanted.trim())?;
            listener.set_nonblocking(true)?;
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let listener =
                runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
            Ok(AdminSocket { address: listener.local_addr()?, listener, runtime })
        };
        bind().map_err(|cause| Failure::usage(format!("cannot listen on {wanted}: {cause}")))
    }

    pub(super) fn serve(self, api: Arc<Api>) -> Result<AdminServer, Failure> {
        let (AdminSocket { listener, runtime, .. }, (stop, stopped)) = (self, oneshot::channel());
        let thread = log::spawn("admin", move || {
            runtime.spawn(accept(listener, api));
            let _ = runtime.block_on(stopped);
            runtime.shutdown_timeout(LINGER);
        })?;
        Ok(AdminServer { stop, thread })
    }
}

impl AdminServer {
    pub(super) fn stop(self) {
        drop(self.stop);
        let _ = self.thread.join();
    }
}

async fn accept(listener: tokio::net::TcpListener, api: Arc<Api>) {
    let mut open: Vec<(AbortHandle, Arc<AtomicBool>)> = Vec::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        open.retain(|(task, _)| !task.is_finished());
        if open.len() >= MAX_CONNECTIONS {
            let stranger = open.iter().position(|(_, is_known)| !is_known.load(Ordering::Relaxed));
            let Some(oldest) = stranger else { continue };
            open.remove(oldest).0.abort();
        }
        let is_known = Arc::default();
        let task = tokio::spawn(converse(stream, Arc::clone(&api), Arc::clone(&is_known)));
        open.push((task.abort_handle(), is_known));
    }
}

async fn converse(mut stream: TcpStream, api: Arc<Api>, is_known: Arc<AtomicBool>) {
    let _ = stream.set_nodelay(true);
    let service = service_fn(|request: Request<Incoming>| {
        is_known.fetch_or(api.has_token(request.headers()), Ordering::Relaxed);
        respond(Arc::clone(&api), request)
    });
    {
        let mut limits = http1::Builder::new();
        limits.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).half_close(true);
        let connection = limits
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(&mut stream), service);
        let mut connection = pin!(connection);
        if timeout(CONNECTION_LIFE, &mut connection).await.is_err() {
            connection.as_mut().graceful_shutdown();
            let _ = timeout(REQUEST_TIMEOUT + LINGER, connection).await;
        }
    }
    // To close with bytes unread would reset the connection, and could take the answer with it.
    let skip_the_rest = async {
        let mut unread = vec![0; MAX_HEAD_BYTES];
        while stream.readable().await.is_ok() {
            match stream.try_read(&mut unread) {
                Ok(1..) => tokio::task::yield_now().await,
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {}
                Ok(0) | Err(_) => break,
            }
        }
    };
    let _ = timeout(LINGER, skip_the_rest).await;
}

async fn respond(
    api: Arc<Api>,
    request: Request<Incoming>,
) -> hyper::http::Result<Response<String>> {
    let answer = match timeout(REQUEST_TIMEOUT, Arc::clone(&api).answer(request)).await {
        Ok(answered) => answered.unwrap_or_else(identity),
        Err(_) => Answer::error(StatusCode::SERVICE_UNAVAILABLE, "the request took too long"),
    };
    api.launcher.site.metrics.requests.with_label_values(&[answer.code.as_str()]).inc();
    let response =
        Response::builder().status(answer.code).header(header::CACHE_CONTROL, "no-store");
    let headers = answer.headers.into_iter();
    headers.fold(response, |so_far, (name, value)| so_far.header(name, value)).body(answer.body)
}
