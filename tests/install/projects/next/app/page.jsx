import { agent } from './agent.js';
import { FollowUp } from './follow-up.jsx';

export default async function Page({ searchParams }) {
  const { name } = await searchParams;
  const { text, snapshotId } = await agent.chat().send(`My name is ${name}.`);
  return (
    <main>
      <h1>{text}</h1>
      <FollowUp snapshotId={snapshotId} />
    </main>
  );
}
