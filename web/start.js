// Narrows the page's policy to the configured agent, then starts the app.

const agent = new URL(document.querySelector('meta[name="forkline-agent"]').content, location.href);
const policy = document.createElement('meta');
policy.httpEquiv = 'Content-Security-Policy';
policy.content = `connect-src 'self' ${agent.origin}`;
document.head.append(policy);

const { js, wasm } = document.querySelector('script[data-wasm]').dataset;
try {
  const { default: start } = await import(js);
  await start({ module_or_path: wasm });
} catch (error) {
  const problem = document.createElement('p');
  problem.role = 'alert';
  problem.textContent = `forkline could not start (${error.message}). Reload the page to try again.`;
  document.body.append(problem);
}
