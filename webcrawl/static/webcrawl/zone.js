// Tells the server which time zone to show times in.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zone) document.cookie = `webcrawl_zone=${zone}; path=/; max-age=31536000; samesite=lax`;
