// Opens the reviews behind a bar. Their text enters the page only as text nodes.
const PAGE = 50;
const dialog = document.querySelector("dialog");
const list = document.getElementById("reviews");
const more = document.getElementById("more");
let unpacked;

async function unpack() {
  const letters = atob(document.getElementById("packed").textContent);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function marked([label, text], opinions, polarity) {
  const characters = Array.from(text); // Offsets count code points.
  const roles = characters.map(() => "");
  for (const [, , aspect, opinion] of opinions) {
    roles.fill("opinion", ...opinion).fill("aspect", ...aspect);
  }
  const item = element("li", "", element("div", "note", label));
  for (let start = 0, end = 1; end <= characters.length; end++) {
    if (roles[end] === roles[start]) continue;
    const words = characters.slice(start, end).join("");
    item.append(roles[start] ? element("mark", `${roles[start]} ${polarity}`, words) : words);
    start = end;
  }
  return item;
}

async function openReviews(bar) {
  const { topic, polarity, grouping, group } = bar.dataset;
  const counts = ([own, topics]) => own === polarity && topics.includes(Number(topic));
  document.getElementById("heading").textContent = bar.title;
  list.replaceChildren();
  dialog.showModal();
  const reviews = (await (unpacked ??= unpack())).filter(
    ([, , groups, opinions]) =>
      (grouping === undefined || groups[grouping] === Number(group)) && opinions.some(counts),
  );
  list.replaceChildren();
  more.onclick = () => {
    const next = reviews.slice(list.children.length, list.children.length + PAGE);
    list.append(...next.map((review) => marked(review, review[3].filter(counts), polarity)));
    more.hidden = list.children.length === reviews.length;
  };
  more.click();
}

document.addEventListener("click", ({ target }) => {
  const bar = target.closest("[data-topic]");
  if (bar) openReviews(bar);
});
