// Many applications keep their session in the browser's storage. Every tab begins with what the sign-in left there.

if (STORAGE?.origin === location.origin) {
  for (const [store, items] of [
    [localStorage, STORAGE.local],
    [sessionStorage, STORAGE.session],
  ]) {
    for (const [key, value] of Object.entries(items)) if (store.getItem(key) === null) store.setItem(key, value);
  }
}
