// Filling in a sign-in form and sending it, as a person does.

const SIGN_IN_LABEL = new RegExp(WORDS.SIGN_IN_LABEL, "i");
const NO_TYPING = ["hidden", "submit", "button", "image", "reset", "checkbox", "radio"];

const controls = () => select("input,select,textarea");
const typedFields = () => controls().filter((each) => !NO_TYPING.includes(each.type) && each.checkVisibility());

crawler.showsPasswordField = () => typedFields().some((each) => each.type === "password");
crawler.fieldNames = () =>
  typedFields()
    .map((each) => each.name || each.id || each.placeholder)
    .filter(Boolean);

function fieldCalled(name) {
  const isCalled = (each) => [each.name, each.name.split("$").pop(), each.id, each.placeholder].includes(name);
  const called = controls().filter(isCalled);
  return called.find((each) => each.checkVisibility()) ?? called[0];
}

/** A form that a script builds often has no names. Then the password is the value that is called so, or the last. */
function pairsOf(given) {
  const named = given.map(([name, value]) => [fieldCalled(name), value]);
  if (named.every(([field]) => field) && named.some(([field]) => field.type === "password")) return named;
  const fields = typedFields();
  const place = fields.findIndex((each) => each.type === "password");
  if (given.length !== 2 || place < 1) return null;
  const [user, password] = /pass|pw|密码/i.test(given[0][0]) ? [...given].reverse() : given;
  return [
    [fields[place - 1], user[1]],
    [fields[place], password[1]],
  ];
}

function fill(field, value) {
  if (field.type === "radio")
    return controls()
      .find((each) => each.name === field.name && each.value === value)
      ?.click();
  if (field.type === "checkbox") return field.checked || field.click();
  field.focus();
  // React watches the element's own `value`, and would take this for a change of its own making.
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, value);
  for (const type of ["input", "keyup", "change"])
    field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  field.blur();
}

function submitControl(password) {
  const follows = (each) => password.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING;
  const after = select("*").filter((each) => follows(each) && each.checkVisibility() && !isRealLink(each));
  const isButton = (each) =>
    each.matches("button,a,input[type=submit],input[type=image],input[type=button]") || handlesClicks(each);
  const labelled = after.filter((each) => SIGN_IN_LABEL.test(labelOf(each)));
  const submits = (each) => each.form === password.form && ["submit", "image"].includes(each.type);
  const isNamed = (each) => /log[io]n|submit|sign-?in/i.test(namesOf(each) + handlerOf(each));
  return labelled.find(isButton) ?? after.find(submits) ?? after.filter(isButton).find(isNamed) ?? labelled[0];
}

let passwordField = null;

/** False if the given names fit no form. */
crawler.fillIn = (given) => {
  const pairs = pairsOf(given);
  for (const [field, value] of pairs ?? []) fill(field, value);
  passwordField = pairs?.find(([field]) => field.type === "password")[0];
  return Boolean(pairs);
};

crawler.send = () => {
  renewPatience();
  const control = submitControl(passwordField);
  if (control) return control.click();
  if (passwordField.form) return passwordField.form.requestSubmit();
  for (const type of ["keydown", "keypress", "keyup"]) {
    passwordField.dispatchEvent(new KeyboardEvent(type, { key: "Enter", keyCode: 13, bubbles: true }));
  }
};

crawler.storage = () => ({ origin: location.origin, local: { ...localStorage }, session: { ...sessionStorage } });
