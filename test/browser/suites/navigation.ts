import { expect, test } from "vitest";
import { newUser } from "../../support/user.ts";
import { follow, see, signedIn, stage, texts } from "../stage.ts";
import { visit } from "../views.ts";

const conversation = (title: string, text: string) => ({
  title,
  messages: [{ role: "user" as const, text }],
});

export function navigation() {
  test("the way back keeps the search, the page and the scroll position, and a page has a previous one", async () => {
    const user = newUser(stage.server);
    const items = Array.from({ length: 60 }, (_, day) => conversation(`Day ${day}`, `Soundings ${day}`));
    await user.api("memory_import", { items });
    const page = await signedIn(user, "/memory?q=soundings");
    const titles = async () => {
      await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
      return page.locator("a.item > strong").allTextContents();
    };
    const scrolled = () => page.evaluate(() => scrollY);
    await see(page, "Next");
    const first = await titles();
    await follow(page, "Next");
    await expect.poll(titles).not.toEqual(first);
    const second = await titles();
    await page.keyboard.press("Tab");
    await texts(page, "a.item:focus > strong").toEqual([second[0]]);
    await follow(page, "Next");
    await expect.poll(titles).toHaveLength(10);
    await follow(page, "Previous");
    await expect.poll(titles).toEqual(second);

    for (const goBack of [() => page.goBack(), () => follow(page, "← Memory")]) {
      const row = page.locator("a.item").nth(20);
      await row.scrollIntoViewIfNeeded();
      const left = await scrolled();
      expect(left).toBeGreaterThan(500);
      await row.click();
      await texts(page, "h1").toEqual([second[20]]);
      await goBack();
      await expect.poll(titles).toEqual(second);
      await expect.poll(scrolled).toBe(left);
      expect(await page.getByRole("searchbox").inputValue()).toBe("soundings");
    }
  });

  test("a hit opens at the passage that has all its words, and code reads left to right in any text", async () => {
    const user = newUser(stage.server);
    const long = `The winch.\n\n${"Calm sea.\n\n".repeat(200)}The winch cable snapped.`;
    const { id } = await user.api("memory_insert", { conversation_json: conversation("Log", long) });
    const page = await signedIn(user, `/memory?q=winch+cable+snapped&id=${id}&at=0`);
    const passage = page.locator("mark", { hasText: "snapped" });
    await expect
      .poll(async () => (await passage.boundingBox())?.y)
      .toSatisfy((y: number) => y > 0 && y < 720);

    const hebrew = await user.api("memory_insert", {
      conversation_json: conversation("RTL", "תריץ את `--force`"),
    });
    await visit(page, `/memory?id=${hebrew.id}`);
    const [dash, letter] = await page.locator(".prose code").evaluate(({ firstChild }) =>
      [0, 2].map((place) => {
        const range = document.createRange();
        range.setStart(firstChild as Node, place);
        range.setEnd(firstChild as Node, place + 1);
        return range.getBoundingClientRect().x;
      }),
    );
    expect(dash).toBeLessThan(letter);
  });
}
