import type { AgentChat, Lanes, ReplayOptions } from './chat-api.js';
import {
  type AbortOptions,
  type Choices,
  type SendOptions,
  choiceOf,
  choicesOf,
  signalOf,
} from './options.js';
import { type AgentTurn, toTask, toTurn } from './turn.js';
import type { SnapshotLookup } from './types.js';
import { type ChatView, Store } from './view.js';
import { type ChatHandle, type TurnHandle, invalidArgument } from './wasm/binding.js';
import type { AgentInput } from './wire.js';

type Input = string | AgentInput;

/** @internal */
export function lookupOf(lookup: string | SnapshotLookup): SnapshotLookup {
  return typeof lookup === 'string' ? { snapshotId: lookup } : lookup;
}

/** @internal */
export class Chat<State> implements AgentChat<State> {
  private readonly store: Store<State>;

  constructor(private readonly handle: ChatHandle) {
    this.store = new Store(handle);
  }

  readonly subscribe = (listener: (view: ChatView<State>) => void) => {
    if (typeof listener !== 'function') throw invalidArgument('listener', 'expected a function');
    return this.store.subscribe(listener);
  };

  readonly getView = () => this.store.view();

  get snapshotId() {
    return this.handle.snapshotId();
  }

  get sessionId() {
    return this.handle.sessionId();
  }

  get state() {
    return (this.store.known.state ??= this.handle.state());
  }

  get messages() {
    return (this.store.known.messages ??= this.handle.messages());
  }

  get artifacts() {
    return (this.store.known.artifacts ??= this.handle.artifacts());
  }

  async send(input: Input, options?: SendOptions) {
    return this.sendStream(input, options).response;
  }

  sendStream(input: Input, options?: SendOptions) {
    return this.variants(input, [choiceOf(options)], options)[0];
  }

  resume(resume: AgentInput['resume'], options?: SendOptions) {
    return this.send({ resume }, options);
  }

  resumeStream(resume: AgentInput['resume'], options?: SendOptions) {
    return this.sendStream({ resume }, options);
  }

  async detach(input: Input) {
    return toTask<State>(await this.handle.detach(input));
  }

  abort() {
    return this.handle.abort();
  }

  variants(input: Input, choices: Choices, options?: AbortOptions) {
    return this.start(options, () => this.handle.variants(input, choicesOf(choices)));
  }

  regenerate(id: string, options?: SendOptions) {
    return this.regenerateVariants(id, [choiceOf(options)], options)[0];
  }

  regenerateVariants(id: string, choices: Choices, options?: AbortOptions) {
    return this.start(options, () => this.handle.regenerate(id, choicesOf(choices)));
  }

  edit(id: string, input: Input, options?: SendOptions) {
    return this.editVariants(id, input, [choiceOf(options)], options)[0];
  }

  editVariants(id: string, input: Input, choices: Choices, options?: AbortOptions) {
    return this.start(options, () => this.handle.edit(id, input, choicesOf(choices)));
  }

  async editReply(id: string, text: string) {
    return this.handle.editReply(id, text);
  }

  merge(ids: readonly string[], options?: SendOptions) {
    return this.start(options, () => this.handle.merge(ids, choiceOf(options)))[0];
  }

  replay(options: ReplayOptions) {
    return this.move(() => this.handle.replay(options));
  }

  lanes<Given extends Choices>(choices: Given): Lanes<State> & { choices: Given } {
    const send = (input: Input, options?: AbortOptions) =>
      this.start(options, () => this.handle.sendToLanes(input, choicesOf(choices)));
    return { choices, send };
  }

  currentLanes() {
    const choices = this.handle.currentLanes();
    return choices && this.lanes(choices);
  }

  pick(id: string) {
    return this.move(() => this.handle.pick(id));
  }

  checkout(id: string) {
    return this.move(() => this.handle.checkout(id));
  }

  checkoutStart() {
    return this.move(() => this.handle.checkoutStart());
  }

  checkoutBranch(id: string) {
    return this.move(() => this.handle.checkoutBranch(id));
  }

  restore(lookup: string | SnapshotLookup) {
    return this.move(() => this.handle.restore(lookupOf(lookup)));
  }

  loadEarlier(turns: number) {
    return this.move(() => this.handle.loadEarlier(turns));
  }

  /** Checks the options first, so that a call which throws has sent nothing. */
  private start(options: AbortOptions | undefined, call: () => TurnHandle[]): AgentTurn<State>[] {
    const signal = signalOf(options);
    return call().map((handle) => toTurn(handle, signal));
  }

  /** Holds the store while the call runs, so that its listeners hear of the result. */
  private async move<Result>(call: () => Promise<Result>): Promise<Result> {
    const result = await call();
    this.store.flush();
    return result;
  }
}
