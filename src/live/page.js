const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const element = (id) => document.getElementById(id);

function row(event) {
  const line = document.createElement("tr");
  line.className = event.status.replace(" ", "-");
  for (const text of [
    new Date(event.time).toLocaleTimeString(),
    event.source,
    event.label ?? event.status,
    `${(event.end - event.start).toFixed(1)} s`,
    event.label === null ? "" : `${Math.round(100 * event.confidence)}%`,
  ]) {
    line.insertCell().textContent = text;
  }
  return line;
}

function setOffline(offline) {
  element("offline").hidden = !offline;
  document.body.classList.toggle("offline", offline);
}

async function showEvents() {
  const sources = await (await fetch("state", { signal: AbortSignal.timeout(3000) })).json();
  const events = sources.flatMap(({ source, events }) => events.map((event) => ({ source, ...event })));
  events.sort((a, b) => b.time.localeCompare(a.time));
  element("events").replaceChildren(...events.slice(0, 100).map(row));
  document.title = `${sources.map(({ title }) => title).join(", ")} - evact`;
  setOffline(false);
}

async function showPicture() {
  element("picture").src = `picture.jpg?${Date.now()}`;
  await element("picture").decode();
}

// Each waits for its answer before it asks again, so a slow link gets fewer pictures and not older ones.
async function repeat(show, ms, onFailure = () => {}) {
  for (;;) {
    await show().catch(onFailure);
    await pause(document.hidden ? 1000 : ms);
  }
}

repeat(showEvents, 400, () => setOffline(true));
repeat(showPicture, 80);
