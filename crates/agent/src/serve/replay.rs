//! Replays a branch: a fan of one for each of its questions, each after the one before.

use std::collections::HashSet;
use std::sync::Arc;

use forkline_protocol::{
    ApiError, Base, FanEntry, FinishReason, Frame, Origin, ReplayRequest, SnapshotId, check_id,
};
use forkline_store::{Content, Divergence, Scope};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;

use super::fan::Common;
use super::frames::{self, Reader};
use crate::turn::Live;
use crate::{Agent, Answer};

impl Agent {
    /// The steps are named, so a repeat of the request follows them and doubles none.
    pub(super) async fn replay(
        &self,
        scope: &Scope,
        request: ReplayRequest,
    ) -> Result<Answer, ApiError> {
        let sources = self.sources(scope, &request).await?;
        let ids = &request.snapshot_ids;
        ids.iter().try_for_each(|id| check_id(id, "snapshotIds"))?;
        if ids.len() < sources.len() || ids.iter().collect::<HashSet<_>>().len() < ids.len() {
            let message = format!("this replay needs {} different 'snapshotIds'", sources.len());
            return Err(ApiError::invalid(message));
        }
        let (steps, mut started) = mpsc::unbounded_channel();
        let (agent, scope) = (self.clone(), scope.clone());
        tokio::spawn(async move {
            let mut base =
                request.onto.clone().map_or(Base::Beside(request.from.clone()), Base::After);
            for (source, id) in sources.into_iter().zip(&request.snapshot_ids) {
                let step = agent.start_step(&scope, &request, source, id, base).await;
                let _reader_left = steps.send(step.clone());
                let Ok(live) = step else { return };
                let reason = live.ended().await.ok().and_then(|ending| ending.output.finish_reason);
                use FinishReason::{Aborted, Failed, Interrupted};
                if matches!(reason, None | Some(Aborted | Failed | Interrupted)) {
                    return;
                }
                base = Base::After(id.clone());
            }
        });
        // The first step is where the request can still be refused with nothing written.
        let first = started.recv().await.transpose()?;
        let steps =
            stream::iter(first.map(Ok)).chain(stream::poll_fn(move |it| started.poll_recv(it)));
        let frames = steps.zip(stream::iter(0..)).flat_map(|(step, turn)| match step {
            Ok(live) => frames::stream(vec![Reader::of_fan(live, turn, false)], None),
            Err(error) => frames::only(&Frame { error: Some(error), ..Frame::default() }),
        });
        Ok(Answer::Frames(
            frames.chain(frames::only(&Frame { done: true, ..Frame::default() })).boxed(),
        ))
    }

    /// The snapshots from `from` to `to` that have a question, oldest first.
    async fn sources(
        &self,
        scope: &Scope,
        request: &ReplayRequest,
    ) -> Result<Vec<Arc<Content>>, ApiError> {
        let ReplayRequest { from, to, .. } = request;
        let Divergence { ancestor, branches: [_, mut sources] } =
            self.store()?.divergence(scope, from, to).await?;
        sources.push(ancestor.filter(|ancestor| ancestor.id == *from).ok_or_else(|| {
            ApiError::invalid(format!(
                "'{from}' is not an ancestor of '{to}', so they are not one line"
            ))
        })?);
        // An answer to an interrupt belongs to its own call, and means nothing on another branch.
        sources.retain(|source| source.input.message.is_some());
        sources.reverse();
        if sources.is_empty() {
            return Err(ApiError::invalid(format!("there is no question from '{from}' to '{to}'")));
        }
        Ok(sources)
    }

    async fn start_step(
        &self,
        scope: &Scope,
        request: &ReplayRequest,
        source: Arc<Content>,
        id: &SnapshotId,
        base: Base,
    ) -> Result<Arc<Live>, ApiError> {
        let (model, config) = (request.model.clone(), request.config.clone());
        let entry =
            FanEntry { snapshot_id: id.clone(), base, model, config, ..FanEntry::default() };
        let (input, session_id) = (source.input.clone(), Some(source.session_id.clone()));
        let common = Common { input, session_id, origin: Origin::Replay, source: Some(source) };
        let plan = self.plan(scope, common, vec![entry]).await?;
        Ok(self.start(scope, plan, false).await?.0.remove(0))
    }
}
