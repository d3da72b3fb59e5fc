// Seeded prose, so that the driver can work out what the mock model must have said.

import { ADJECTIVES, ADVERBS, CONJUNCTIONS, DETERMINERS, NOUNS, PREPOSITIONS, VERBS } from './words.js';

export const PROMPT_BYTES = 200;
export const REPLY_BYTES = 1000;
export const REPLY_CHUNKS = 100;

/** `bytes` of ASCII sentences that start with `opening`, which is also their seed. */
function prose(opening, bytes) {
  let state = [...opening].reduce((hash, letter) => Math.imul(hash, 131) + letter.charCodeAt(0), 7);
  function random() {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  }
  const pick = (words) => words[Math.floor(random() ** 2 * words.length)];
  const sometimes = (chance, words) => (random() < chance ? words() : '');
  const thing = () =>
    `${pick(DETERMINERS)} ${sometimes(0.5, () => `${pick(ADJECTIVES)} `)}${pick(NOUNS)}`;
  const place = () => ` ${pick(PREPOSITIONS)} ${thing()}`;
  const action = () => `${sometimes(0.3, () => `${pick(ADVERBS)} `)}${pick(VERBS)}`;
  const clause = () =>
    `${thing()}${sometimes(0.2, place)} ${action()} ${thing()}${sometimes(0.5, place)}` +
    sometimes(0.1, () => ` in ${1700 + Math.floor(random() * 320)}`);

  let text = opening;
  while (text.length < bytes) {
    const sentence = clause() + sometimes(0.4, () => `, ${pick(CONJUNCTIONS)} ${clause()}`);
    text += `${random() < 0.15 ? '\n\n' : ' '}${sentence[0].toUpperCase()}${sentence.slice(1)}.`;
  }
  return text.slice(0, bytes);
}

let prompts = 0;

/** A prompt unlike every other. */
export function newPrompt() {
  return prose(`Question ${++prompts}.`, PROMPT_BYTES);
}

/** The mock model's reply number `serial`, which says what it answers and how much it was shown. */
export function replyTo(prompt, turns, serial) {
  return prose(`Reply ${serial} to ${/\d+/.exec(prompt)[0]} at turn ${turns}.`, REPLY_BYTES);
}

const CHUNK = new RegExp(`.{${REPLY_BYTES / REPLY_CHUNKS}}`, 'gs');
let replies = 0;

/** The chunks of the mock model's next reply. */
export function chunksFor({ messages, prompt }) {
  const turns = messages.filter(({ role }) => role === 'user').length;
  return replyTo(prompt, turns, ++replies).match(CHUNK);
}

/**
 * Throws unless `text` is a whole reply to `prompt` from a model that was shown `turns` turns.
 * Leave `turns` out where the history may have outgrown the model's window.
 */
export function checkReply(text, prompt, turns) {
  const [, serial, shown] = /^Reply (\d+) to \d+ at turn (\d+)/.exec(text) ?? [];
  if (text !== replyTo(prompt, turns ?? shown, serial)) {
    throw new Error(`wrong reply to "${prompt.slice(0, 20)}" at turn ${turns}: ${text}`);
  }
}
