// The address holds the page and all that it shows, so reloading, going back and sharing a link all work.

/** Empty parameters are left out. */
export function link(page, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return query ? `#${page}?${query.replaceAll("%2C", ",")}` : `#${page}`;
}

export function currentPlace() {
  const [page, query] = location.hash.slice(1).split(/\?(.*)/s);
  return { page: page || "ask", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** Notes what `page` now shows, without drawing it again. It does nothing if another page is open. */
export function updatePlace(page, parameters) {
  if (currentPlace().page !== page) return;
  history.replaceState(null, "", link(page, parameters));
  sessionStorage.place = location.hash;
}

/** The link to `page` in the top bar will lead back to what it shows now. */
export function pointTab(page, parameters) {
  document.querySelector(`.bar [data-page=${page}]`).href = link(page, parameters);
}
