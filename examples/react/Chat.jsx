import { useEffect, useState, useSyncExternalStore } from 'react';

const text = (message) => message.content.map((part) => part.text ?? '').join('');

/** A chat that offers two replies to each message, and keeps its place in the URL. */
export function Chat({ chat }) {
  const view = useSyncExternalStore(chat.subscribe, chat.getView, chat.getView);
  const [error, setError] = useState();

  useEffect(() => {
    const snapshotId = new URLSearchParams(location.search).get('snapshotId');
    if (snapshotId) chat.restore(snapshotId).catch(setError);
  }, [chat]);

  useEffect(() => {
    if (view.snapshotId)
      history.replaceState(null, '', `?snapshotId=${encodeURIComponent(view.snapshotId)}`);
  }, [view.snapshotId]);

  function send(form) {
    setError(undefined);
    chat.variants(form.get('message'), 2);
  }

  return (
    <>
      <ol aria-label="Messages">
        {view.messages.map((message, index) => (
          <li key={index}>{text(message)}</li>
        ))}
      </ol>
      <ul aria-label="Variants">
        {view.turns.length > 1 &&
          view.turns.map(({ snapshotId, replies }) => (
            <li key={snapshotId}>
              <button onClick={() => chat.pick(snapshotId).catch(setError)}>Pick</button>{' '}
              <span>{replies.map(text)}</span>
            </li>
          ))}
      </ul>
      <p role="alert">{(error ?? view.current?.error)?.message}</p>
      <form action={send}>
        <input name="message" aria-label="Message" autoComplete="off" required />
        <button>Send</button>
      </form>
    </>
  );
}
