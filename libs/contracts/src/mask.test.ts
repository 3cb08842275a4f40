import fc from "fast-check";
import { expect, test } from "vitest";
import { atShortest, Masker } from "./mask.ts";

// Put together here, so that no scanner takes this file for a leak.
const noise = (length: number) => "aB3dE6gH9k".repeat(20).slice(0, length);
const pem = (edge: string) => `-----${edge} RSA PRIVATE ${"KEY"}-----`;
const SECRETS = [
  `sk-ant-api03-${noise(60)}`,
  `sk-proj-${noise(40)}_${noise(9)}`,
  `sk-${noise(48)}`,
  `AKIA${noise(16).toUpperCase()}`,
  `AIza${noise(35)}`,
  `ghp_${noise(36)}`,
  `github_pat_${noise(22)}_${noise(59)}`,
  `glpat-${noise(20)}`,
  `xoxb-1234-${noise(24)}`,
  `sk_live_${noise(24)}`,
  `npm_${noise(36)}`,
  `1234567890:AA${noise(33)}`,
  `discord.com/api/webhooks/${"12".repeat(9)}/${noise(68)}`,
  `shoal_${"0f".repeat(32)}`,
  `eyJ${noise(20)}.eyJ${noise(30)}.${noise(43)}`,
  `${pem("BEGIN")}\n${noise(64)}\n${noise(7)}==\n${pem("END")}`,
  `${pem("BEGIN")}\\n${noise(64)}\\n${noise(64)}`,
];

test.each(SECRETS)("masks secret %# wherever it stands", (secret) => {
  for (const [before, after] of [
    ["", ""],
    ['KEY="', '";'],
    ["a\\n", "\\n b"],
    ["鍵は", "です"],
  ]) {
    const masker = new Masker();
    expect(masker.text(before + secret + after).replace(/\[masked:[a-z-]+\]/, "*")).toBe(
      `${before}*${after}`,
    );
    expect(masker.count).toBe(1);
  }
});

test.each([
  ["postgres://app:p@ss@db:5432/x", "postgres://app:[masked:password]@db:5432/x"],
  [`Authorization: Bearer ${noise(30)}`, "Authorization: Bearer [masked:authorization]"],
  [`AWS_SECRET_ACCESS_KEY=${noise(40)}`, "AWS_SECRET_ACCESS_KEY=[masked:secret]"],
])("keeps the label in %s", (text, masked) => {
  expect(new Masker().text(text)).toBe(masked);
});

test.each([
  'curl -H "x-api-key: *"',
  '{"refresh_token": "*", "accessToken": "*"}',
  String.raw`{"output": "{\"API_KEY\": \"*\"}"}`,
  "db:\n  password: *\n",
  "//registry.example.com/:_authToken=*",
  "AZURE_OPENAI_KEY=* SECRET_KEY_BASE=*",
  "https://example.com/feed?token=*&page=2",
])("masks the whole value in %s", (template) => {
  for (const value of [noise(32), `${noise(20)}.${noise(12)}`, `${noise(5)}~${noise(30)}`])
    expect(new Masker().text(template.replaceAll("*", value))).toBe(
      template.replaceAll("*", "[masked:secret]"),
    );
});

const starred = (text: string) => new Masker().text(text).replace(/\[masked:[a-z-]+\]/g, "§");
const random = (alphabet: string, length: number) =>
  fc.noBias(fc.string({ unit: fc.constantFrom(...alphabet), minLength: length, maxLength: length }));
const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const generated = fc.oneof(
  random(`${LETTERS}${LETTERS.toUpperCase()}0123456789`, 32),
  random("0123456789abcdef", 40),
);

test.each([
  "DB_PASS=§",
  "export STRIPE_KEY_PROD='§'",
  "Server=db;User Id=sa;Password=§;Encrypt=true",
  "tool --password § --verbose",
  "tool --api-key=§",
  "mysql -u root -p§ shop",
  "curl -sS -u admin:§ https://example.com",
  'curl --user "admin:§" https://example.com',
  "docker login -u ci -p § registry.example.com",
  "echo § | docker login --password-stdin",
  "redis-cli -h cache -a § ping",
  "sshpass -p '§' ssh host",
  "aws configure set aws_secret_access_key §",
  "Cookie: theme=dark; session=§",
  "Set-Cookie: sid=§; Path=/; HttpOnly",
  'os.environ["API_KEY"] = "§"',
  'os.Setenv("SERVICE_TOKEN", "§")',
  'apiKey := "§"',
  'const apiKey: string = "§";',
  "'password' => '§',",
  "<password>§</password>",
  '<add key="ApiKey" value="§" />',
  "ENV API_KEY §",
  "- name: API_KEY\n  value: §\n",
  '{"name": "DB_PASSWORD", "value": "§"}',
  "machine example.com login ci password §",
  "spring.datasource.password=§",
  "$env:AZURE_CLIENT_SECRET = '§'",
  "CREATE USER app IDENTIFIED BY '§';",
  "git clone https://§@example.com/a/b.git",
  "https://example.com/blob?sv=2024&sig=§&se=2027",
  "app:§@tcp(db:3306)/shop",
  "**API key:** §",
  "The password is §.",
  'const apiKey =\n  "§";',
  'API_KEY = (\n    "§"\n)',
  'const key = process.env.API_KEY || "§";',
  'os.getenv("DB_PASSWORD") or "§"',
  'password = """§"""',
  'variable "db_password" {\n  type = string\n  default = "§"\n}',
  "TOKEN_GITHUB=§ API_KEY_OPENAI=x",
  "client-key-data: §",
  'psk="§"',
  'requests.get(url, auth=("ada", "§"))',
  "smtp.login(user, '§')",
  "npm config set _authToken §",
  "htpasswd -Bbc .htpasswd ada §",
  "htpasswd -nb ada § > users",
  'echo "ada:§" | chpasswd',
  'ConvertTo-SecureString "§" -AsPlainText -Force',
  "smbclient -U ada%§ //host/share",
  "db.example.com:5432:shop:ada:§",
])("masks a generated value in %s", (template) => {
  fc.assert(
    fc.property(generated, (value) => starred(template.replace("§", value)) === template),
    { seed: 1, numRuns: 40 },
  );
});

test.each([
  ["PASSWORD=§", "aB3$kL9!mN2@pQ7#"],
  ["SECRET_KEY = '§'", "django-insecure-4k#z!(x@9=b+q$w&e^r%t*y)u_i-o7p"],
  ["postgres://app:§@db/x", "ab/Cd3+eF9"],
  ["postgres://app:§@db/x", "$k9Lm2Qx7Zp"],
  ["password: §", "hunter2"],
  ["db:\n  password: §\n  port: 5432", "sunshine"],
  ["db.password=§\n", "sunshine"],
  ['{"password": "§"}', "sunshine"],
  ['DB_PASSWORD="§"', "correct horse battery staple"],
  ["Server=db;Pwd=§;", "Summer2026!"],
  ["Authorization: Basic §", "YWRhOnB3MQ=="],
])("masks what a person chose in %s", (template, value) => {
  expect(starred(template.replace("§", () => value))).toBe(template);
});

test("a secret is known by the key that it stands under", () => {
  const env = [{ name: "DB_PASSWORD", value: "hunter2" }];
  expect(new Masker().value({ API_KEY: noise(32), env, key: noise(32), Pass: "Gotthard" })).toEqual({
    API_KEY: "[masked:secret]",
    env: [{ name: "DB_PASSWORD", value: "[masked:password]" }],
    key: noise(32),
    Pass: "Gotthard",
  });
});

test("a long key over many values does not stall it", () => {
  const value = { ["key".repeat(100_000)]: Array(100_000).fill("") };
  expect(new Masker().value(value)).toEqual(value);
});

test.each([
  "task-management-for-the-whole-family and sk-learn",
  "const TOKEN = process.env.GITHUB_TOKEN_FOR_CI2",
  "Authorization: Bearer YOUR_ACCESS_TOKEN_HERE",
  "the bearer responsibilities-and-duties",
  "postgres://app:$PASSWORD@db and https://example.com:8080/@scope/name",
  '{"url":"http://localhost:3000","email":"ada@example.com"}',
  '{"url":"https://example.com","email":"ada@example.com"}',
  "http://localhost:3000?email=ada@example.com",
  "password = hashedPasswordFromDb2; token = base64url2string3(raw)",
  `docker://node:20@sha256:${"0f".repeat(32)}`,
  "const TOKEN = DEFAULT_OAUTH2_TOKEN",
  "TLS_PRIVATE_KEY=/etc/ssl/private/site2024.pem",
  "type Login = {\n  password: string\n}",
  "K8S_SECRET=prod-db-credentials-v2",
  "git switch sk-admin-dashboard-redesign-phase-two",
  "--- PASS: TestParse2Files (0.01s)",
  "connect(user=user, password=db_password)",
  "interface Login { password: string; token?: Uint8Array }",
  '{"password": "Enter your password", "max_tokens": 4096}',
  'fields = ["password", "email"]',
  "docker login --password-stdin; mysql -u root -p shop; mkdir -p build/out",
  "Pass --password to set it. The password is required.",
  "PWD=/home/ada/src; PASSWORD=$(cat /run/secrets/db); TOKEN=\u0024{{ secrets.TOKEN }}",
  "session_id: 3f2a9c1e-7b4d-4e8a-9c3b-5d6e7f8a9b0c, cacheKey: 9fceb02d0ae598e95dc970b7",
  "The password is SHA256 hashed; password: argon2id",
  "'password' => 'required|min:8'",
  "RESET_PASSWORD = 'auth/resetPassword'; showPassword: 'visibility_off'",
  "TOKEN_ID=9fceb02d0ae598e95dc970b7 PASSWORD_MIN_LENGTH=12 SECRET_STORE=vault-prod-2",
  'if not password:\n    """Ask for one."""',
  "PARTITION_KEY=customer_orders_2024",
  "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
])("leaves %s", (text) => {
  expect(new Masker().text(text)).toBe(text);
});

test("masking again finds nothing, and a mask takes no more of a limit than its credential", () => {
  const piece = fc.oneof(fc.constantFrom(...SECRETS, "TOKEN=", "redis://:pw@host", "Bearer"), fc.string());
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const once = new Masker().text(pieces.join(" "));
      expect(atShortest(once).length).toBeLessThanOrEqual(pieces.join(" ").length);
      expect(new Masker().text(once)).toBe(once);
    }),
    { seed: 1 },
  );
});

test.each([
  "pass:",
  'pw="\\',
  "mysql -p",
  "eyJ",
  "://a:",
  "sk-",
  "SG.",
  "TOKEN=",
  "token=1a",
  "bearer a",
  'key" {',
  ".login(",
  "htpasswd -b a",
  pem("BEGIN"),
  "a",
])("a megabyte of %s does not stall it", (unit) => {
  expect(new Masker().text(unit.repeat(1_000_000 / unit.length))).not.toBe("");
});

test("a password goes whole, even if only a part of it has a known shape", () => {
  const password = `Tern-42!ghp_${noise(36)}!Skua`;
  expect(new Masker().value({ password }).password).toMatch(/^\[masked:[a-z-]+\]$/);
  expect(new Masker().text(`password = "${password}"`)).toMatch(/^password = "\[masked:[a-z-]+\]"$/);
});
