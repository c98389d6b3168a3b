// The rating page: one keystroke an answer, each timed and saved as it is given.
// Without this script the form still works, by mouse, and is saved when it is confirmed.

const RETRY_MS = 3000;

const form = document.getElementById("stage");
const status = document.getElementById("saving");
const confirmButton = form.elements.confirm;
const questions = [...form.querySelectorAll(".answer")];

const choices = (question) => [...question.querySelectorAll("[type=radio]")];
const isOpen = (question) => !question.querySelector(":checked");

let current = 0; // past the last question, it is the confirm button's turn
let since = performance.now();
let hiddenAt = since;
let saving = false;
let confirming = false;

// The fields that the server does not have yet, which the browser keeps until it does.
const unsent = new Map(JSON.parse(localStorage.getItem(form.dataset.draft) ?? "[]"));

function keepUnsent() {
  if (unsent.size) localStorage.setItem(form.dataset.draft, JSON.stringify([...unsent]));
  else localStorage.removeItem(form.dataset.draft);
}

function moveTo(index) {
  current = Math.max(0, Math.min(index, questions.length));
  const question = questions[current];
  (question ? (question.querySelector(":checked") ?? choices(question)[0]) : confirmButton).focus();
  (question ?? confirmButton).scrollIntoView({ block: "nearest" });
}

function moveToOpen(from) {
  const open = [...questions.slice(from), ...questions].find(isOpen);
  moveTo(open ? questions.indexOf(open) : questions.length);
}

function say(text, isProblem = false) {
  status.textContent = text;
  status.classList.toggle("unsaved", isProblem);
}

// One request at a time, so that the last answer given is the one kept. Only changes are sent,
// so that a tab left open does not undo what was revised in another.
async function save() {
  if (saving) return;
  saving = true;
  while (unsent.size) {
    say("Saving…");
    const sent = [...unsent];
    const token = ["csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value];
    const request = { method: "POST", body: new URLSearchParams([token, ...sent]), redirect: "manual" };
    const response = await fetch(form.action, request).catch(() => null);
    if (!response || response.status >= 500) {
      say("Not saved yet: the server does not answer. Your answers are kept in this browser.", true);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    } else if (response.ok || response.status === 409) {
      for (const [name, value] of sent) if (unsent.get(name) === value) unsent.delete(name);
      keepUnsent();
      say(response.ok ? "Saved" : `${await response.text()} Reload to go on.`, !response.ok);
    } else {
      say("Not saved yet: open your link again. Your answers are kept in this browser.", true);
      break;
    }
  }
  saving = false;
  if (confirming && !unsent.size) setTimeout(() => form.requestSubmit(confirmButton));
}

form.addEventListener("change", (event) => {
  const seconds = event.target.closest(".answer").querySelector("[type=hidden]");
  seconds.value = (Number(seconds.value) + (performance.now() - since) / 1000).toFixed(2);
  since = performance.now();
  for (const field of [event.target, seconds]) unsent.set(field.name, field.value);
  keepUnsent();
  save();
});

form.addEventListener("click", (event) => {
  const question = event.target.closest(".answer");
  if (question && event.detail) setTimeout(() => moveToOpen(questions.indexOf(question)));
});

form.addEventListener("focusin", (event) => {
  const index = questions.indexOf(event.target.closest(".answer"));
  current = index < 0 ? questions.length : index;
  questions.forEach((question, at) => question.classList.toggle("current", at === current));
});

form.addEventListener("submit", (event) => {
  confirming = unsent.size > 0; // then save() confirms, once the server answers
  if (confirming) {
    event.preventDefault();
    save();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("header")) return;
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1]; // by position, for any layout
  if (!digit && !["Backspace", "Enter"].includes(event.key)) return;
  event.preventDefault();
  if (event.repeat) return; // a held key must not rate the next caption too
  if (event.key === "Backspace") {
    moveTo(current - 1);
  } else if (event.key === "Enter") {
    if (questions.some(isOpen)) moveToOpen(0);
    else form.requestSubmit(confirmButton);
  } else if (questions[current]) {
    const choice = choices(questions[current]).find((radio) => radio.value === digit);
    choice?.click();
    if (choice) moveTo(current + 1);
  }
});

// Time away from the tab is not time spent on a caption.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) hiddenAt = performance.now();
  else since += performance.now() - hiddenAt;
});

for (const [name, value] of unsent) form.elements[name].value = value;
save();
moveToOpen(0);
