"""Genkit's Python client against fixture-server. It refuses any key or value that it does not know."""

import os
import unittest

from genkit import GenkitError
from genkit.exp.agent import AgentError, remote_agent


def connect(name, state_management):
    return remote_agent(f"{os.environ['SERVER_URL']}/api/{name}", state_management=state_management)


def texts(messages):
    return [message.text for message in messages]


class PythonClient(unittest.IsolatedAsyncioTestCase):
    def setUp(self):
        self.agent = connect("assistant", "server")
        self.chat = self.agent.chat()

    async def test_a_turn_streams_and_the_next_one_remembers_it(self):
        turn = self.chat.send_stream("think Zoë 👋")
        chunks = [chunk async for chunk in turn.stream]
        response = await turn.response
        self.assertEqual(chunks[0].reasoning, "Thinking about Zoë 👋")
        self.assertEqual([chunk.text for chunk in chunks[1:-1]], ["You ", "said: ", "Zoë ", "👋"])
        self.assertEqual(chunks[-1].raw.turn_end.snapshot_id, response.snapshot_id)
        self.assertEqual((response.text, response.finish_reason), ("You said: Zoë 👋", "stop"))
        self.assertEqual((await self.chat.send("history")).text, "think Zoë 👋, history")

    async def test_a_reply_may_hold_an_image(self):
        self.assertEqual((await self.chat.send("image")).media.content_type, "image/png")

    async def test_two_branches_know_nothing_of_each_other(self):
        root = await self.chat.send("A")
        for question in ["B", "C"]:
            branch = self.agent.chat(snapshot_id=root.snapshot_id)
            child = await branch.send(question)
            self.assertEqual((await branch.send("history")).text, f"A, {question}, history")
            snapshot = await self.agent.get_snapshot(snapshot_id=child.snapshot_id)
            self.assertEqual((snapshot.parent_id, snapshot.status), (root.snapshot_id, "completed"))

    async def test_a_session_is_loaded_by_its_id(self):
        await self.agent.chat(session_id="from Python").send("A")
        loaded = await self.agent.load_chat(session_id="from Python")
        self.assertEqual(texts(loaded.messages), ["A", "You said: A"])
        self.assertIsNone(await self.agent.get_snapshot(snapshot_id="nope"))

    async def test_a_failed_turn_keeps_its_status_and_the_chat_goes_on(self):
        good = await self.chat.send("A")
        with self.assertRaises(AgentError) as raised:
            await self.chat.send("fail")
        error = raised.exception
        self.assertEqual((error.status, error.snapshot_id), ("UNAVAILABLE", good.snapshot_id))
        failed = await self.agent.get_snapshot(session_id=good.session_id)
        self.assertEqual((failed.status, failed.error.message), ("failed", "the model is down"))
        self.assertEqual((await self.chat.send("history")).text, "A, history")

    async def test_a_refusal_keeps_its_status(self):
        chats = {
            "NOT_FOUND": self.agent.chat(snapshot_id="nope"),
            "INVALID_ARGUMENT": self.agent.chat(session_id="x" * 1000),
            "FAILED_PRECONDITION": connect("stateless", "server").chat(session_id="any"),
        }
        for status, chat in chats.items():
            with self.assertRaises(AgentError) as raised:
                await chat.send("B")
            self.assertEqual(raised.exception.status, status)
        with self.assertRaises(GenkitError) as raised:
            await connect("stateless", "server").get_snapshot(snapshot_id="any")
        self.assertEqual(raised.exception.status, "FAILED_PRECONDITION")

    async def test_tools_change_the_state_and_the_artifacts(self):
        turn = self.chat.send_stream("weather Oslo & note milk & write plan.md Go north")
        states = [chunk.custom async for chunk in turn.stream if chunk.custom]
        response = await turn.response
        self.assertEqual(response.text, 'Tools said: ["Sunny in Oslo","noted","written"]')
        self.assertEqual([state["count"] for state in states], [0, 1])
        for chat in [self.chat, await self.agent.load_chat(snapshot_id=response.snapshot_id)]:
            self.assertEqual(chat.state, {"notes": ["milk"], "count": 1})
            self.assertEqual([artifact.name for artifact in chat.artifacts], ["plan.md"])
            self.assertEqual([it.role for it in chat.messages], ["user", "model", "tool", "model"])

    async def test_interrupts_are_answered_and_restarted_with_and_without_a_store(self):
        for chat in [self.chat, connect("stateless", "client").chat()]:
            paused = await chat.send("weather Oslo & ask Why? & confirm launch")
            self.assertEqual(paused.finish_reason, "interrupted")
            ask, confirm = paused.interrupts
            response = await chat.resume(
                respond=[ask.respond("Because")],
                restart=[confirm.restart(resumed_metadata={"by": "me"})],
            )
            outputs = '["Sunny in Oslo","Because",{"result":"confirmed: launch"}]'
            self.assertEqual(response.text, f"Tools said: {outputs}")

    async def test_a_detached_turn_is_waited_for(self):
        task = await self.chat.detach("slow 2")
        snapshot = await task.wait(interval=0.01)
        self.assertEqual(texts(snapshot.state.messages), ["slow 2", "1 2 "])
        self.assertEqual((await self.chat.send("history")).text, "slow 2, history")

    async def test_abort_stops_a_detached_turn(self):
        task = await self.chat.detach("hang")
        self.assertEqual((await self.chat.get_snapshot()).status, "pending")
        self.assertEqual(await task.abort(), "pending")
        self.assertEqual((await task.wait(interval=0.01)).status, "aborted")
        self.assertIsNone(await self.agent.abort("nope"))

    async def test_without_a_store_the_client_keeps_the_state(self):
        chat = connect("stateless", "client").chat()
        await chat.send("note milk & write plan.md Go north")
        await chat.send("note eggs")
        self.assertEqual((chat.state["notes"], chat.snapshot_id), (["milk", "eggs"], None))
        self.assertEqual([artifact.name for artifact in chat.artifacts], ["plan.md"])
        self.assertEqual(len(chat.messages), 8)


if __name__ == "__main__":
    unittest.main()
