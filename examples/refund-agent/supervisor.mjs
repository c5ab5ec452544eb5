// Receives the webhook, and answers by the question's id. A real one would show it to a signed-in person first.
import http from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { createGuard } from "toolfence";

// It needs only the ledger: who may answer is stored with each question.
const guard = await createGuard();
const webhook = new Webhook(process.env.REFUND_WEBHOOK_SECRET);

async function review({ id }) {
  const own = await guard.answer(id, true, { by: "customer-1", groups: ["supervisors"] });
  const answered = await guard.answer(id, true, { by: "supervisor-1", groups: ["supervisors"] });
  console.log(`the customer answers: ${own.refusal.code}; the supervisor answers: ${answered.value.state}`);
}

const server = http.createServer(async (request, response) => {
  let event;
  try {
    event = webhook.verify(await text(request), request.headers);
  } catch {
    return response.writeHead(401).end();
  }
  // A webhook may come twice, and is then no longer pending.
  if ((await guard.question(event.data.id))?.state === "pending") await review(event.data);
  response.end();
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/`));
