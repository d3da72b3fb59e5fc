//! Writes the frames of running turns for one connection.

use std::future::poll_fn;
use std::io::Write;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use forkline_protocol::{
    AgentStreamChunk, ApiError, Frame, KEEP_ALIVE_FRAME, SnapshotDelta, TurnEnd, write_ascii_json,
};
use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::time::{Instant, Sleep, sleep};

use crate::turn::{Ending, Event, Live, Log, Stop};

/// A keep-alive is written after a whole period of silence, so no gap is longer than two.
const KEEP_ALIVE_PERIOD: Duration = Duration::from_secs(5);

/// A reader that is further behind than this gets neighbouring text chunks joined.
const JOIN_BACKLOG: usize = 256;

/// Stops a turn when its connection goes.
pub(super) struct StopOnDrop(pub(super) Arc<Live>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop(Stop::Requested);
    }
}

/// One reader's place in one turn.
pub(super) struct Reader {
    live: Arc<Live>,
    /// Its number in a fan; `None` for Genkit's frames.
    turn: Option<u32>,
    knows_question: bool,
    has_start: bool,
    next_event: usize,
}

impl Reader {
    pub(super) fn of_turn(live: Arc<Live>) -> Self {
        Self { live, turn: None, knows_question: true, has_start: true, next_event: 0 }
    }

    pub(super) fn of_fan(live: Arc<Live>, turn: u32, knows_question: bool) -> Self {
        Self { live, turn: Some(turn), knows_question, has_start: false, next_event: 0 }
    }

    /// Writes all that is new, and returns whether more will come.
    fn write(&mut self, body: &mut Vec<u8>) -> bool {
        let live = self.live.clone();
        if !std::mem::replace(&mut self.has_start, true)
            && let Some(start) = &live.start
        {
            self.with_snapshot(Some(start.clone())).write(body);
            self.knows_question |= start.question.is_some();
        }
        let log = live.log();
        self.write_events(&log, body);
        let end = log.end.clone();
        drop(log);
        end.map(|end| self.write_end(end, body)).is_none()
    }

    fn write_events(&mut self, log: &Log, body: &mut Vec<u8>) {
        let backlog = &log.events[std::mem::replace(&mut self.next_event, log.events.len())..];
        body.reserve(128 * backlog.len().min(JOIN_BACKLOG));
        let mut events = backlog.iter().peekable();
        while let Some(event) = events.next() {
            body.extend_from_slice(b"data: {");
            if let Some(turn) = self.turn {
                write!(body, "\"turn\":{turn},").expect("a Vec takes any write");
            }
            body.extend_from_slice(b"\"message\":");
            match event {
                Event::Chunk(json) => body.extend_from_slice(json),
                Event::Text { index, is_reasoning, range } => {
                    let mut end = range.end;
                    while backlog.len() > JOIN_BACKLOG
                        && let Some(Event::Text {
                            index: next_index,
                            is_reasoning: next_kind,
                            range,
                        }) = events.peek()
                        && (next_index, next_kind) == (index, is_reasoning)
                    {
                        end = range.end;
                        events.next();
                    }
                    write_text_chunk(body, *index, *is_reasoning, &log.text[range.start..end]);
                }
            }
            body.extend_from_slice(b"}\n\n");
        }
    }

    fn write_end(&self, end: Result<Ending, ApiError>, body: &mut Vec<u8>) {
        let Ending { output, snapshot } = match end {
            Ok(ending) => ending,
            Err(error) => {
                return Frame { turn: self.turn, error: Some(error), ..Frame::default() }
                    .write(body);
            }
        };
        let turn_end = Some(TurnEnd {
            snapshot_id: snapshot.as_ref().map(|snapshot| snapshot.snapshot_id.clone()),
            finish_reason: output.finish_reason.clone(),
        });
        let message = Some(AgentStreamChunk { turn_end, ..AgentStreamChunk::default() });
        Frame { turn: self.turn, message, ..Frame::default() }.write(body);
        let frame = self.with_snapshot(snapshot.filter(|_| self.turn.is_some()));
        Frame { result: Some(Box::new(output)), ..frame }.write(body);
    }

    fn with_snapshot(&self, mut snapshot: Option<SnapshotDelta>) -> Frame {
        let left_out =
            snapshot.as_mut().and_then(|it| it.question.take_if(|_| self.knows_question));
        let (snapshot, known_question) = (snapshot.map(Box::new), left_out.is_some());
        Frame { turn: self.turn, snapshot, known_question, ..Frame::default() }
    }

    fn has_news(&self, context: &Context<'_>) -> bool {
        let mut log = self.live.log();
        let has_news = !self.has_start || log.events.len() > self.next_event || log.end.is_some();
        if !has_news {
            log.wake_on_change(context.waker());
        }
        has_news
    }
}

/// Written by hand, since nearly every frame is one of these.
fn write_text_chunk(body: &mut Vec<u8>, index: u32, is_reasoning: bool, text: &str) {
    body.extend_from_slice(br#"{"modelChunk":{"role":"model","index":"#);
    write_ascii_json(body, &index);
    let key: &[u8] =
        if is_reasoning { br#","content":[{"reasoning":"# } else { br#","content":[{"text":"# };
    body.extend_from_slice(key);
    write_ascii_json(body, text);
    body.extend_from_slice(b"}]}}");
}

struct Connection {
    readers: Vec<Reader>,
    period: Pin<Box<Sleep>>,
    wrote_in_period: bool,
    _guard: Option<StopOnDrop>,
}

impl Connection {
    /// Everything that is ready, as one write. Nothing waits for more to come.
    async fn next_write(&mut self) -> Option<Bytes> {
        if self.readers.is_empty() {
            return None;
        }
        if !poll_fn(|context| self.poll_news(context)).await {
            return Some(Bytes::from_static(KEEP_ALIVE_FRAME));
        }
        let mut body = Vec::new();
        self.readers.retain_mut(|reader| reader.write(&mut body));
        self.wrote_in_period = true;
        Some(body.into())
    }

    /// Ready with `false` when it is time for a keep-alive.
    fn poll_news(&mut self, context: &mut Context<'_>) -> Poll<bool> {
        if self.readers.iter().any(|reader| reader.has_news(context)) {
            return Poll::Ready(true);
        }
        while self.period.as_mut().poll(context).is_ready() {
            self.period.as_mut().reset(Instant::now() + KEEP_ALIVE_PERIOD);
            if !std::mem::take(&mut self.wrote_in_period) {
                return Poll::Ready(false);
            }
        }
        Poll::Pending
    }
}

/// The frames of `readers`, interleaved as they come.
pub(super) fn stream(readers: Vec<Reader>, guard: Option<StopOnDrop>) -> BoxStream<'static, Bytes> {
    let period = Box::pin(sleep(KEEP_ALIVE_PERIOD));
    let connection = Connection { readers, period, wrote_in_period: false, _guard: guard };
    let writes = stream::unfold(connection, |mut connection| async move {
        connection.next_write().await.map(|write| (write, connection))
    });
    writes.filter(|write| std::future::ready(!write.is_empty())).boxed()
}

/// A stream of one frame.
pub(super) fn only(frame: &Frame) -> BoxStream<'static, Bytes> {
    let mut body = Vec::new();
    frame.write(&mut body);
    stream::iter([body.into()]).boxed()
}
