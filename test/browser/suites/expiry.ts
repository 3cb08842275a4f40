import { expect, test } from "vitest";
import { owner } from "../../support/user.ts";
import { newPage, see, signedIn, stage, texts } from "../stage.ts";
import { signInLink } from "../views.ts";

/** It moves the shared server's clock, so it comes last. */
export function expiry() {
  test("by the server's clock, a link and a session end in time, and what is forgotten is erased after thirty days", async () => {
    const { server } = stage;
    const [{ child }] = server.processes;
    let today = 0;
    async function goToDay(day: number) {
      while (today < day) {
        child.signal("SIGUSR2");
        const passed = `day ${++today} has passed`;
        await expect.poll(() => child.output, { interval: 5 }).toContain(passed);
      }
    }
    const user = owner(server);
    const forget = async (text: string) =>
      user.api("memory_forget", { id: (await user.api("memory_remember", { text })).id });
    const { id } = await forget("Grease the winch");
    const unusedLink = await signInLink(user);
    const page = await signedIn(user, "/memory?tab=forgotten");

    await goToDay(6);
    await forget("Paint the hull");
    await page.reload();
    await texts(page, ".item .excerpt").toEqual(["Paint the hull", "Grease the winch"]);
    await goToDay(7);
    await user.api("memory_remember", { text: "Any change has the page read again" });
    await see(page, "This session has ended.");
    expect(await page.getByText("Grease the winch").count()).toBe(0);
    const late = await newPage();
    await late.goto(unusedLink);
    await see(late, "has expired");

    await goToDay(29);
    await page.goto(await signInLink(user, "/memory?tab=forgotten"));
    await texts(page, ".item .excerpt").toHaveLength(2);
    await goToDay(31);
    await texts(page, ".item .excerpt").toEqual(["Paint the hull"]);
    await expect(user.api("memory_restore", { id })).rejects.toMatchObject({
      problem: { kind: "not_found" },
    });
    expect(JSON.stringify(await user.api("memory_events", {}))).not.toContain("winch");
  });
}
