import type { AgentResponse } from './response.js';
import type { JsonValue, Status } from './wire.js';

/** A rejected call, a failed turn or a lost connection. */
export class AgentError<State = unknown> extends Error {
  override readonly name = 'AgentError';
  /** Its kind. A connection that failed is `UNAVAILABLE`. */
  readonly status: Status | (string & {});
  /** Free-form data from the server. */
  readonly details?: JsonValue;
  /** The last good custom state. */
  readonly state?: State;
  /** The last good snapshot. */
  readonly snapshotId?: string;
  /** The result of the failed call, whose `finishReason` is `failed`. */
  readonly response: AgentResponse<State>;

  constructor(fields: Omit<AgentError<State>, 'name'>) {
    super(fields.message);
    this.status = fields.status;
    this.details = fields.details;
    this.state = fields.state;
    this.snapshotId = fields.snapshotId;
    this.response = fields.response;
    // Or logging the error would print every field of the response.
    Object.defineProperty(this, 'response', { enumerable: false });
  }
}
