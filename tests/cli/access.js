import { createHmac, sign } from 'node:crypto';
import { MODEL_ARGS } from '../support/index.js';
import { mockModel, serve } from './support.js';

export const SECRET = 'a secret that has thirty-two bytes';

const encoded = (json) => Buffer.from(JSON.stringify(json)).toString('base64url');

export const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

/** A token for Ann that lasts an hour, unless `claims` say otherwise. */
export function token(claims, header = { alg: 'HS256' }, key = SECRET) {
  const text = `${encoded(header)}.${encoded({ sub: 'ann', exp: inSeconds(3600), ...claims })}`;
  const signature = header.alg.startsWith('HS')
    ? createHmac('sha256', key).update(text).digest()
    : sign(header.alg === 'EdDSA' ? null : `sha${header.alg.slice(2)}`, Buffer.from(text), {
        key,
        dsaEncoding: 'ieee-p1363',
      });
  return `${text}.${signature.toString('base64url')}`;
}

export const bearer = (jwt) => ({ authorization: `Bearer ${jwt}` });

/** A server on a mock model, with `post(path, body, headers)` for its agent. */
export async function serveWith(t, flags, { env, handler, store = 'memory' } = {}) {
  const model = await mockModel(t, handler);
  const args = [...MODEL_ARGS, '--store', store, ...flags];
  const server = await serve(t, args, { ...model.env, ...env });
  const post = (path, body, headers) =>
    fetch(server.agent().url + path, { method: 'POST', body: JSON.stringify(body), headers });
  const titles = async (headers) => {
    const { result } = await (await post('/sessions', { data: {} }, headers)).json();
    return result.sessions.map(({ title }) => title);
  };
  return { ...server, model, post, titles };
}

/** Like `serveWith`, for tokens that are signed with `SECRET`. */
export const serveJwt = (t, flags = [], options = {}) =>
  serveWith(t, ['--auth', 'jwt', ...flags], { env: { FORKLINE_JWT_SECRET: SECRET }, ...options });
