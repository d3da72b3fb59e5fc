//! Random sequences of every operation, against a naive model that copies whole histories.

use forkline::protocol::ExportFormat::{self, Forkline};
use forkline::{Chat, ModelChoice, Replay, SnapshotId, StoreOptions, Turn};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

#[derive(Clone, Debug)]
enum Operation {
    Send(u8),
    SendBySession(u8),
    Fail,
    Stop,
    Variants(u8),
    Lanes(u8),
    Pick(Index),
    Checkout(Index),
    Regenerate(Index),
    Edit(Index, u8),
    EditReply(Index),
    Merge(Index),
    Replay(Index, Index, Option<Index>),
    Delete(Index),
    Reopen,
}

fn operation() -> impl Strategy<Value = Operation> {
    use Operation::*;
    let (at, word) = (any::<Index>, || 0..3_u8);
    prop_oneof![
        3 => word().prop_map(Send),
        1 => word().prop_map(SendBySession),
        1 => Just(Fail),
        1 => Just(Stop),
        2 => word().prop_map(Variants),
        1 => word().prop_map(Lanes),
        1 => at().prop_map(Pick),
        2 => at().prop_map(Checkout),
        1 => at().prop_map(Regenerate),
        1 => (at(), word()).prop_map(|(at, word)| Edit(at, word)),
        1 => at().prop_map(EditReply),
        1 => at().prop_map(Merge),
        1 => (at(), at(), any::<Option<Index>>()).prop_map(|(to, from, onto)| Replay(to, from, onto)),
        1 => at().prop_map(Delete),
        1 => Just(Reopen),
    ]
}

#[derive(Clone, Debug)]
struct Node {
    id: SnapshotId,
    parent: Option<SnapshotId>,
    history: Vec<String>,
    has_failed: bool,
    /// When it was last created or picked.
    touched: usize,
}

impl Node {
    fn question(&self) -> &str {
        &self.history[self.history.len() - 2]
    }

    /// Only questions that the scripted model simply echoes are asked again.
    fn is_echo(&self) -> bool {
        self.question().starts_with('q')
    }
}

struct World {
    database: Database,
    rig: Rig,
    chat: Chat,
    nodes: Vec<Node>,
    head: Option<SnapshotId>,
    /// Where the chat's next send goes.
    at: Option<SnapshotId>,
    clock: usize,
}

const SESSION: &str = "session";

fn open(database: &Database) -> Rig {
    // Small, so that histories come partly from the cache and partly from the file.
    let options = StoreOptions { cache_bytes: 16_000, ..StoreOptions::default() };
    Rig::on(database.open_with(options))
}

impl World {
    fn new() -> Self {
        let database = Database::new();
        let rig = open(&database);
        let chat = rig.chat_from(forkline::SessionId::from(SESSION));
        Self { database, rig, chat, nodes: Vec::new(), head: None, at: None, clock: 0 }
    }

    fn node(&self, id: &SnapshotId) -> &Node {
        self.nodes.iter().find(|node| node.id == *id).unwrap()
    }

    fn history(&self, id: &Option<SnapshotId>) -> Vec<String> {
        id.as_ref().map(|id| self.node(id).history.clone()).unwrap_or_default()
    }

    fn choose(&self, index: &Index, is_fit: impl Fn(&Node) -> bool) -> Option<Node> {
        let fit: Vec<_> = self.nodes.iter().filter(|node| is_fit(node)).collect();
        (!fit.is_empty()).then(|| fit[index.index(fit.len())].clone())
    }

    fn ancestry(&self, node: &Node) -> Vec<Node> {
        let upwards =
            std::iter::successors(Some(node), |node| Some(self.node(node.parent.as_ref()?)));
        upwards.cloned().collect()
    }

    fn last_good(&self, id: &Option<SnapshotId>) -> Option<SnapshotId> {
        let node = self.node(id.as_ref()?);
        if node.has_failed { node.parent.clone() } else { id.clone() }
    }

    /// Adds a node, and moves the head and the chat there.
    fn add(&mut self, id: SnapshotId, parent: Option<SnapshotId>, question: &str, reply: &str) {
        let mut history = self.history(&parent);
        history.extend([question.to_owned(), reply.to_owned()]);
        self.clock += 1;
        self.head = Some(id.clone());
        self.at = if question == "fail" { parent.clone() } else { Some(id.clone()) };
        self.nodes.push(Node {
            id,
            parent,
            history,
            has_failed: question == "fail",
            touched: self.clock,
        });
    }

    async fn add_turn(
        &mut self,
        turn: Turn,
        parent: Option<SnapshotId>,
        question: &str,
        reply: &str,
    ) {
        assert_eq!(turn.response().await.is_err(), question == "fail");
        self.add(turn.snapshot_id(), parent, question, reply);
    }

    async fn add_fan(
        &mut self,
        turns: Vec<Turn>,
        parents: [Option<SnapshotId>; 2],
        question: &str,
    ) {
        let first = Some(turns[0].snapshot_id());
        for ((turn, parent), model) in turns.into_iter().zip(parents).zip(["a", "b"]) {
            self.add_turn(turn, parent, question, &format!("{model}: {question}")).await;
        }
        (self.head, self.at) = (first.clone(), first);
    }

    /// Starts over with a new chat at the head, and nothing on offer.
    async fn reload(&mut self) {
        self.chat = self.rig.chat_from(forkline::SessionId::from(SESSION));
        self.at = self.last_good(&self.head);
        match &self.at {
            Some(id) => self.chat.checkout(id).await.unwrap(),
            None => self.chat.checkout_start().await.unwrap(),
        }
    }

    async fn apply(&mut self, operation: &Operation) -> Option<()> {
        let (chat, at) = (self.chat.clone(), self.at.clone());
        let ask = |word: &u8| (format!("q{word}"), format!("a: q{word}"));
        let model_c = || ModelChoice::from("test/c");
        match operation {
            Operation::Send(word) => {
                let (question, reply) = ask(word);
                self.add_turn(chat.send_stream(&*question), at, &question, &reply).await;
            }
            Operation::SendBySession(word) => {
                let (question, reply) = ask(word);
                let turn = self
                    .rig
                    .fresh()
                    .chat_from(forkline::SessionId::from(SESSION))
                    .send_stream(&*question);
                self.add_turn(turn, self.last_good(&self.head), &question, &reply).await;
                self.reload().await;
            }
            Operation::Fail => self.add_turn(chat.send_stream("fail"), at, "fail", "so far").await,
            Operation::Stop => {
                let turn = chat.send_stream("hold");
                let call = self.rig.a.held().await;
                call.write("part");
                streamed(&turn, "part").await;
                turn.abort().await.unwrap();
                self.add_turn(turn, at, "hold", "part").await;
            }
            Operation::Variants(word) => {
                let question = ask(word).0;
                self.add_fan(
                    chat.variants(&*question, ["test/a", "test/b"]),
                    [at.clone(), at],
                    &question,
                )
                .await;
            }
            Operation::Lanes(word) => {
                self.reload().await;
                let (question, lanes) = (ask(word).0, self.chat.lanes(["test/a", "test/b"]));
                let first = lanes.send(&*question);
                let tips = [0, 1].map(|lane| Some(first[lane].snapshot_id()));
                self.add_fan(first, [self.at.clone(), self.at.clone()], &question).await;
                self.add_fan(lanes.send(&*question), tips, &question).await;
            }
            Operation::Pick(index) => {
                let id = self.choose(index, |node| !node.has_failed)?.id;
                chat.pick(&id).await.unwrap();
                self.clock += 1;
                self.nodes.iter_mut().find(|node| node.id == id)?.touched = self.clock;
                (self.head, self.at) = (Some(id.clone()), Some(id));
            }
            Operation::Checkout(index) => {
                let id = self.choose(index, |node| !node.has_failed)?.id;
                chat.checkout(&id).await.unwrap();
                self.at = Some(id);
            }
            Operation::Regenerate(index) => {
                let node = self.choose(index, Node::is_echo)?;
                let (turn, reply) =
                    (chat.regenerate(&node.id, model_c()), format!("c: {}", node.question()));
                self.add_turn(turn, node.parent.clone(), node.question(), &reply).await;
            }
            Operation::Edit(index, word) => {
                let (node, (question, reply)) = (self.choose(index, |_| true)?, ask(word));
                let turn = chat.edit_variants(&node.id, &*question, ["test/a"]).remove(0);
                self.add_turn(turn, node.parent, &question, &reply).await;
            }
            Operation::EditReply(index) => {
                let node = self.choose(index, |node| !node.has_failed)?;
                let id = chat.edit_reply(&node.id, "edited").await.unwrap().snapshot_id()?.clone();
                self.add(id, node.parent.clone(), node.question(), "edited");
            }
            Operation::Merge(index) => {
                let node = self.choose(index, Node::is_echo)?;
                let is_variant = |it: &Node| {
                    it.id != node.id && it.parent == node.parent && it.question() == node.question()
                };
                let turn =
                    chat.merge(&[node.id.clone(), self.choose(index, is_variant)?.id], model_c());
                let reply = turn.response().await.unwrap().text();
                self.add_turn(turn, node.parent.clone(), node.question(), &reply).await;
            }
            Operation::Replay(to, from, onto) => self.replay(to, from, onto.as_ref()).await?,
            Operation::Delete(index) => self.delete(index).await?,
            Operation::Reopen => {
                self.rig = open(&self.database);
                self.reload().await;
            }
        }
        Some(())
    }

    async fn replay(&mut self, to: &Index, from: &Index, onto: Option<&Index>) -> Option<()> {
        let mut line = self.ancestry(&self.choose(to, Node::is_echo)?);
        line.truncate(1 + from.index(line.iter().take_while(|node| node.is_echo()).count()));
        line.reverse();
        let onto =
            onto.and_then(|onto| self.choose(onto, |node| !node.has_failed)).map(|node| node.id);
        let (from, to, model) =
            (line[0].id.clone(), line.last()?.id.clone(), Some("test/c".into()));
        let last = self
            .chat
            .replay(Replay { from, to, onto: onto.clone(), model, config: None })
            .await
            .unwrap();
        let made = last.branch().snapshots();
        let mut parent = onto.or(line[0].parent.clone());
        for (source, made) in line.iter().zip(&made[made.len() - line.len()..]) {
            self.add(
                made.snapshot_id.clone(),
                parent,
                source.question(),
                &format!("c: {}", source.question()),
            );
            parent = self.at.clone();
        }
        Some(())
    }

    async fn delete(&mut self, index: &Index) -> Option<()> {
        let top = self.choose(index, |_| true)?;
        let is_kept = |node: &&Node| self.ancestry(node).iter().all(|it| it.id != top.id);
        self.nodes = self.nodes.iter().filter(is_kept).cloned().collect();
        if self.nodes.iter().all(|node| Some(&node.id) != self.head.as_ref()) {
            let latest =
                self.nodes.iter().max_by_key(|node| node.touched).map(|node| node.id.clone());
            self.head = top.parent.or(latest);
        }
        assert_eq!(self.rig.delete_branch(&top.id).await.unwrap().head, self.head);
        self.reload().await;
        Some(())
    }

    async fn check(&self) {
        assert_eq!(texts(&self.chat.messages()), self.history(&self.at));
        let Some(head) = &self.head else {
            return assert_eq!(self.rig.sessions(Default::default()).await.unwrap().sessions, []);
        };
        let tree = self.rig.tree(&SESSION.into()).await.unwrap();
        let links: Vec<_> =
            tree.nodes.iter().map(|node| (&node.snapshot_id, &node.parent_id)).collect();
        assert_eq!(links, Vec::from_iter(self.nodes.iter().map(|node| (&node.id, &node.parent))));
        assert_eq!(&tree.head, head);
        let visitor = self.rig.fresh().chat();
        for node in self.nodes.iter().rev() {
            assert_eq!(self.rig.stored_texts(&node.id).await, node.history);
            visitor.checkout(&node.id).await.unwrap();
            assert_eq!(texts(&visitor.messages()), node.history);
        }
    }

    /// Moves everything through `format` into another store, and goes on there.
    async fn move_through(&mut self, format: ExportFormat) {
        let (file, whole) =
            (exported(&self.rig, format).await, exported(&self.rig, Forkline).await);
        let tree = self.rig.tree(&SESSION.into()).await.unwrap();
        let again = self.rig.import(file.clone(), drop).await.unwrap();
        assert_eq!((again.unchanged, again.notes, again.failures), (1, vec![], vec![]));

        let database = Database::new();
        self.rig = open(&database);
        self.database = database;
        let report = self.rig.import(file, drop).await.unwrap();
        assert_eq!((report.added, report.snapshots as usize), (1, self.nodes.len()));
        assert_eq!(self.database.open().check().await.unwrap().problems, [""; 0]);
        if format == Forkline {
            assert_eq!(*self.rig.tree(&SESSION.into()).await.unwrap(), *tree);
            assert_eq!(
                String::from_utf8(exported(&self.rig, Forkline).await),
                String::from_utf8(whole)
            );
        }
        for node in &self.nodes {
            let stored = self.rig.stored(&node.id).await;
            assert_eq!(
                (&stored.parent_id, texts(&stored.state.messages)),
                (&node.parent, node.history.clone())
            );
        }
        assert_eq!(Some(self.rig.tree(&SESSION.into()).await.unwrap().head.clone()), self.head);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, cases: 24, max_shrink_iters: 100, ..Config::default() })]

    #[test]
    fn every_history_agrees_with_a_model_that_copies(operations in prop::collection::vec(operation(), 10..30)) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let mut world = World::new();
            for operation in operations.iter().chain([&Operation::Reopen]) {
                world.apply(operation).await;
                world.check().await;
            }
        });
    }

    #[test]
    fn export_then_import_keeps_every_history_head_and_pick(operations in prop::collection::vec(operation(), 10..30)) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let mut world = World::new();
            for operation in operations.iter().chain([&Operation::Send(0)]) {
                world.apply(operation).await;
            }
            world.move_through(Forkline).await;
            world.move_through(ExportFormat::Genkit).await;
        });
    }
}
