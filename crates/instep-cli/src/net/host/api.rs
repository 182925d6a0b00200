//! The routes of the admin API.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::{self, HeaderMap, HeaderName};
use hyper::{Method, Request, StatusCode};
use instep_net::Metrics;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{sleep, timeout};

use super::disk::Job;
use super::launcher::Launcher;
use super::report::{MatchId, Report};
use super::request::{MatchRequest, Refusal};
use crate::net::log;
use crate::{Failure, Json, json};

const MAX_BODY_BYTES: usize = 4 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(5);
/// Requests that can be at work on the disk or on a new match at one time.
const BUSY_REQUESTS: usize = 4;
/// How long `DELETE` waits for the replay to be finished, and how often it looks.
const END_PATIENCE: Duration = Duration::from_secs(15);
const END_POLL: Duration = Duration::from_millis(10);
const DEFAULT_PAGE: usize = 1000;
const MAX_PAGE: usize = 10_000;
/// A host whose matches have waited this long for a thread is not healthy.
const STUCK_DELAY: Duration = Duration::from_secs(30);

pub(super) struct Answer {
    pub(super) code: StatusCode,
    pub(super) headers: Vec<(HeaderName, String)>,
    pub(super) body: String,
}

impl Answer {
    fn json(code: StatusCode, body: &Json) -> Answer {
        let answer = Answer { code, headers: Vec::new(), body: format!("{body}\n") };
        answer.with(header::CONTENT_TYPE, "application/json")
    }

    pub(super) fn error(code: StatusCode, text: impl ToString) -> Answer {
        Answer::json(code, &json!({ "error": text.to_string() }))
    }

    fn with(mut self, name: HeaderName, value: impl Into<String>) -> Answer {
        self.headers.push((name, value.into()));
        self
    }
}

/// An error is an answer too. It only comes early.
type Answered = Result<Answer, Answer>;

/// The part of a request that may block.
trait Work: FnOnce(&Api) -> Answered + Send + 'static {}

impl<F: FnOnce(&Api) -> Answered + Send + 'static> Work for F {}

fn bad_request(text: impl ToString) -> Answer {
    Answer::error(StatusCode::BAD_REQUEST, text)
}

fn unavailable(text: impl ToString) -> Answer {
    Answer::error(StatusCode::SERVICE_UNAVAILABLE, text)
}

fn no_match() -> Answer {
    Answer::error(StatusCode::NOT_FOUND, "there is no such match")
}

fn allow(methods: &str) -> Answer {
    let refusal = Answer::error(StatusCode::METHOD_NOT_ALLOWED, format!("use {methods}"));
    refusal.with(header::ALLOW, methods)
}

pub(super) struct Api {
    pub(super) launcher: Launcher,
    token: blake3::Hash,
    busy: Arc<Semaphore>,
    /// One lasting thread builds every match. glibc reuses freed memory only for the thread's arena
    /// that it came from, so each further thread could come to hold a full host's worth.
    builder: mpsc::Sender<Job>,
}

impl Api {
    pub(super) fn new(launcher: Launcher, token: &str) -> Result<Arc<Api>, Failure> {
        let (builder, jobs) = mpsc::channel::<Job>();
        let run = |job| _ = catch_unwind(AssertUnwindSafe(job));
        log::spawn("builder", move || jobs.into_iter().for_each(run))?;
        let busy = Arc::new(Semaphore::new(BUSY_REQUESTS));
        Ok(Arc::new(Api { launcher, token: blake3::hash(token.as_bytes()), busy, builder }))
    }

    pub(super) fn has_token(&self, headers: &HeaderMap) -> bool {
        let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        // BLAKE3's comparison takes the same time wherever the difference is.
        given.and_then(|given| given.split_once(' ')).is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && blake3::hash(token.trim().as_bytes()) == self.token
        })
    }

    pub(super) async fn answer(self: Arc<Api>, request: Request<Incoming>) -> Answered {
        let (head, body) = request.into_parts();
        let (path, query) = (head.uri.path(), head.uri.query().unwrap_or_default());
        let is_get = [Method::GET, Method::HEAD].contains(&head.method);
        match path {
            "/healthz" | "/metrics" if !is_get => Err(allow("GET")),
            "/healthz" => self.health(query),
            "/metrics" => {
                let body = self.launcher.site.metrics.text().map_err(unavailable)?;
                let answer = Answer { code: StatusCode::OK, headers: Vec::new(), body };
                Ok(answer.with(header::CONTENT_TYPE, Metrics::CONTENT_TYPE))
            }
            _ if !self.has_token(&head.headers) => {
                let help = "send `Authorization: Bearer TOKEN`, with the token in admin.token";
                let refusal = Answer::error(StatusCode::UNAUTHORIZED, help);
                Err(refusal.with(header::WWW_AUTHENTICATE, "Bearer"))
            }
            "/matches" if is_get => {
                let page = Page::parse(query)?;
                self.off_thread(move |api: &Api| api.list(&page)).await
            }
            "/matches" if head.method == Method::POST => self.create(body).await,
            "/matches" => Err(allow("GET, POST")),
            _ => {
                let no_path = || Answer::error(StatusCode::NOT_FOUND, "there is no such path");
                let id = path.strip_prefix("/matches/").ok_or_else(no_path)?;
                let id = id.parse().map_err(|()| no_match())?;
                match head.method {
                    Method::DELETE => self.end(id).await,
                    _ if is_get => self.show(id, StatusCode::OK).await,
                    _ => Err(allow("GET, DELETE")),
                }
            }
        }
    }

    /// It never waits for the disk.
    fn health(&self, query: &str) -> Answered {
        let site = &self.launcher.site;
        if site.workers.delay() > STUCK_DELAY {
            return Err(unavailable("every worker is stuck"));
        }
        if query.split(['&', '=']).any(|word| word == "ready") {
            site.check_ready().map_err(unavailable)?;
        }
        Ok(Answer::json(StatusCode::OK, &json!({ "matches": site.roster.len() })))
    }

    async fn off_thread(self: &Arc<Api>, work: impl Work) -> Answered {
        self.hand_over(work, |job| drop(tokio::task::spawn_blocking(log::inherit(job)))).await
    }

    async fn hand_over(self: &Arc<Api>, work: impl Work, run: impl FnOnce(Job)) -> Answered {
        let turn = Arc::clone(&self.busy).acquire_owned().await.map_err(unavailable)?;
        let (api, (answer, answered)) = (Arc::clone(self), oneshot::channel());
        // The work keeps its turn even if its request has timed out.
        run(Box::new(move || _ = answer.send((work(&api), turn).0)));
        let panicked = |_| Answer::error(StatusCode::INTERNAL_SERVER_ERROR, "the request panicked");
        answered.await.map_err(panicked)?
    }

    async fn create(self: Arc<Api>, body: Incoming) -> Answered {
        let body = timeout(BODY_TIMEOUT, Limited::new(body, MAX_BODY_BYTES).collect()).await;
        let body =
            body.map_err(|_| bad_request("the body did not come in time"))?.map_err(|it| {
                bad_request(format!(
                    "the body must be whole, and at most {MAX_BODY_BYTES} bytes: {it}"
                ))
            })?;
        let request = MatchRequest::parse(&body.to_bytes(), &self.launcher.limits);
        let request = request.map_err(bad_request)?;
        let start = move |api: &Api| {
            let started = api.launcher.start(&request).map_err(|refusal| match refusal {
                Refusal::BadRequest(text) => bad_request(text),
                Refusal::Unavailable(text) => unavailable(text),
            })?;
            let body = json!({
                "id": started.id.to_string(),
                "tickets": started.tickets,
                "spectator_ticket": started.spectator_ticket,
            });
            let location = format!("/matches/{}", started.id);
            Ok(Answer::json(StatusCode::CREATED, &body).with(header::LOCATION, location))
        };
        self.hand_over(start, |job| _ = self.builder.send(job)).await
    }

    /// A match leaves the roster only after its result is saved, so none is missed.
    fn find(&self, id: MatchId) -> Option<Json> {
        let site = &self.launcher.site;
        Some(self.describe(id, site.roster.report(id).or_else(|| site.folder.report(id))?))
    }

    fn describe(&self, id: MatchId, report: Report) -> Json {
        let mut object = json!(report);
        object["id"] = id.to_string().into();
        object["replay"] = self.launcher.site.folder.replay(id).to_string_lossy().into();
        object
    }

    async fn show(self: Arc<Api>, id: MatchId, code: StatusCode) -> Answered {
        if let Some(report) = self.launcher.site.roster.report(id) {
            return Ok(Answer::json(code, &self.describe(id, report)));
        }
        self.off_thread(move |api: &Api| {
            Ok(Answer::json(code, &api.find(id).ok_or_else(no_match)?))
        })
        .await
    }

    async fn end(self: Arc<Api>, id: MatchId) -> Answered {
        let (site, start) = (&self.launcher.site, Instant::now());
        site.roster.ask_to_end(id);
        site.workers.waker(id).wake();
        while site.roster.is_live(id) && start.elapsed() < END_PATIENCE {
            sleep(END_POLL).await;
        }
        let code = if site.roster.is_live(id) { StatusCode::ACCEPTED } else { StatusCode::OK };
        let Some(report) = site.roster.stranded(id) else { return self.show(id, code).await };
        self.off_thread(move |api: &Api| {
            let site = &api.launcher.site;
            site.folder.save_result(id, &report).map_err(unavailable)?;
            site.folder.unmark(id);
            site.roster.forget_stranded(id);
            Ok(Answer::json(StatusCode::OK, &api.describe(id, report)))
        })
        .await
    }

    fn list(&self, page: &Page) -> Answered {
        let (site, Page { before, limit, is_live }) = (&self.launcher.site, *page);
        let ids = match is_live {
            true => site.roster.entries().iter().map(|it| it.0).filter(|&id| id < before).collect(),
            false => site.folder.newest(before, limit + 1).map_err(unavailable)?,
        };
        let shown: Vec<MatchId> = ids.iter().rev().take(limit).copied().collect();
        let list = shown.iter().filter_map(|&id| self.find(id)).collect();
        let next = shown.last().filter(|_| ids.len() > limit).map(|last| {
            let live = if is_live { "&live" } else { "" };
            format!("</matches?before={last}&limit={limit}{live}>; rel=\"next\"")
        });
        let answer = Answer::json(StatusCode::OK, &list);
        Ok(next.into_iter().fold(answer, |answer, next| answer.with(header::LINK, next)))
    }
}

/// Which matches to list. The newest come first.
#[derive(Clone, Copy)]
struct Page {
    before: MatchId,
    limit: usize,
    is_live: bool,
}

impl Page {
    fn parse(query: &str) -> Result<Page, Answer> {
        let mut page = Page { before: MatchId(u64::MAX), limit: DEFAULT_PAGE, is_live: false };
        let wrong = || {
            bad_request(format!(
                "the query takes `before=ID`, `limit=1` to `{MAX_PAGE}`, and `live`"
            ))
        };
        for part in query.split('&').filter(|part| !part.is_empty()) {
            match part.split_once('=').unwrap_or((part, "true")) {
                ("before", id) => page.before = id.parse().map_err(|()| wrong())?,
                ("live", is_live) => page.is_live = is_live.parse().map_err(|_| wrong())?,
                ("limit", limit) => {
                    let limit = limit.parse().ok().filter(|limit| (1..=MAX_PAGE).contains(limit));
                    page.limit = limit.ok_or_else(wrong)?;
                }
                _ => return Err(wrong()),
            }
        }
        Ok(page)
    }
}
