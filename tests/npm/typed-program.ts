// Compiled, not run: against this package, and with its import changed, against Genkit's client.
import {
  type AgentAPI,
  type AgentChat,
  type AgentChunk,
  AgentError,
  type AgentFinishReason,
  type AgentInit,
  type AgentInput,
  type AgentInterrupt,
  type AgentOutput,
  type AgentResponse,
  type AgentStreamChunk,
  type AgentTurn,
  type Artifact,
  type DetachedTask,
  type GenerationUsage,
  type JsonPatch,
  type MessageData,
  type Part,
  type RemoteAgentOptions,
  type SessionSnapshot,
  type SessionState,
  type ToolRequestPart,
  type ToolResponsePart,
  applyPatch,
  remoteAgent,
} from 'remote-agent';

interface Cart {
  items: string[];
}

const options: RemoteAgentOptions = {
  url: '/api/shop',
  headers: async () => ({ authorization: 'token' }),
  stateManagement: 'server',
};
const agent: AgentAPI<Cart> = remoteAgent<Cart>(options);
const state: SessionState<Cart> = { custom: { items: [] } };
const init: AgentInit<Cart> = { state };
const content: Part[] = [{ text: 'Hi' }, { media: { url: 'a.png' } }, { data: { n: 1 } }];
const message: MessageData = { role: 'user', content };
const input: AgentInput = { message };
export const usage: GenerationUsage = { inputTokens: 1, totalTokens: 2 };

export async function shop(abortSignal: AbortSignal): Promise<unknown[]> {
  const chat: AgentChat<Cart> = agent.chat(init);
  const turn: AgentTurn<Cart> = chat.sendStream(input, { abortSignal });
  const chunks: AgentChunk<Cart>[] = [];
  for await (const chunk of turn.stream) chunks.push(chunk);
  const raw: AgentStreamChunk = chunks[0].raw;
  const patch: JsonPatch = raw.customPatch ?? [{ op: 'remove', path: '/items/0' }];
  const cart: Cart | undefined = applyPatch(chunks[0].custom, patch);

  const response: AgentResponse<Cart> = await turn.response;
  const reason: AgentFinishReason = response.finishReason;
  const output: AgentOutput<Cart> = response.raw;
  const artifacts: Artifact[] = response.artifacts;
  const interrupt: AgentInterrupt = response.interrupts[0];
  const respond: ToolResponsePart[] = [interrupt.respond({ ok: true })];
  const restart: ToolRequestPart[] = [{ ...interrupt.restart(), metadata: { resumed: true } }];
  await chat.resume({ respond });
  chat.resumeStream({ restart }).abort();
  for (const part of chat.messages[0].content) if (part.toolRequest) restart.push(part);

  const task: DetachedTask<Cart> = await chat.detach('Later');
  const snapshot: SessionSnapshot<Cart> = await task.wait({ intervalMs: 10 });
  const items: string[] | undefined = snapshot.state?.custom?.items;
  try {
    await (await agent.loadChat({ sessionId: 'a' })).send('More');
  } catch (error) {
    if (error instanceof AgentError) return [error.status, error.response.text, error.snapshotId];
  }

  // @ts-expect-error An input is no number.
  await chat.send(7);
  // @ts-expect-error The state has its declared type.
  const wrong: number | undefined = chat.state?.items;
  return [cart, reason, output, artifacts, items, wrong, await agent.abort('a')];
}
