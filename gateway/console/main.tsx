import { AUTHORIZE_PATH } from "@shoal/contracts/oauth";
import { render } from "preact";
import { LocationProvider } from "preact-iso/router";
import { ConsentPage } from "./consent/page.tsx";
import { App } from "./shell/app.tsx";

render(
  <LocationProvider>{location.pathname === AUTHORIZE_PATH ? <ConsentPage /> : <App />}</LocationProvider>,
  document.body,
);
