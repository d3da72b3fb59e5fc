import { remoteAgent } from 'remote-agent';

const chat = remoteAgent({ url: 'http://127.0.0.1:8787/api/assistant' }).chat();
const [messages, variants, problem, form] = document.querySelector('main').children;

const text = (message) => message.content.map((part) => part.text ?? '').join('');
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const report = (error) => (problem.textContent = error.message);

function drawVariants(turns) {
  // The buttons outlive a redraw, or a token that arrives during a click would swallow it.
  while (variants.children.length > turns.length) variants.lastChild.remove();
  turns.forEach(({ snapshotId, replies }, index) => {
    if (!variants.children[index]) {
      const parts = [element('button', { textContent: 'Pick' }), ' ', element('span')];
      variants.appendChild(element('li')).append(...parts);
    }
    const [button, reply] = variants.children[index].children;
    button.onclick = () => chat.pick(snapshotId).catch(report);
    reply.textContent = replies.map(text).join('');
  });
}

function draw(view) {
  const items = view.messages.map((message) => element('li', { textContent: text(message) }));
  messages.replaceChildren(...items);
  drawVariants(view.turns.length > 1 ? view.turns : []);
  if (view.current?.error) report(view.current.error);
  if (view.snapshotId && view.snapshotId !== idInUrl())
    history.replaceState(null, '', `?snapshotId=${encodeURIComponent(view.snapshotId)}`);
}

function idInUrl() {
  return new URLSearchParams(location.search).get('snapshotId');
}

form.onsubmit = (event) => {
  event.preventDefault();
  problem.textContent = '';
  chat.variants(form.elements.message.value, 2);
  form.reset();
};

if (idInUrl()) chat.restore(idInUrl()).catch(report);
chat.subscribe(draw);
