// When two words are the same to a search. The index goes by this, and the console marks matches by it.
import { stemmer as stemRussian } from "@orama/stemmers/russian";
import { stem as stemEnglish } from "porter2";

const MAX_WORD_CHARS = 128;
/** Anything longer is data, not an identifier. */
const MAX_COMPOUND_CHARS = 80;
const PART_BOUNDARY = /_+|(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;

/** From `word:form,form`, a map of each form to its word. */
function formsOf(text: string): ReadonlyMap<string, string> {
  return new Map(
    text
      .trim()
      .split(/\s+/)
      .flatMap((line) => {
        const [word = "", ...forms] = line.split(/[:,]/);
        return forms.map((form) => [form, word] as const);
      }),
  );
}

/** Questions use the plain form ("did she buy") and answers the inflected one ("I bought"), which no stemmer joins. */
const PLAIN_FORMS = formsOf(`
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
    child:children choose:chose,chosen come:came deal:dealt dig:dug draw:drew,drawn drink:drank,drunk
    drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown
    foot:feet forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes
    grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held index:indices keep:kept know:knew,known lead:led
    learn:learnt lend:lent lose:lost make:made man:men mean:meant meet:met mouse:mice pay:paid ride:rode,ridden
    run:ran say:said see:saw,seen seek:sought sell:sold send:sent shoot:shot show:shown sing:sang,sung sit:sat
    sleep:slept speak:spoke,spoken spend:spent stand:stood steal:stole,stolen swim:swam take:took,taken teach:taught
    tell:told think:thought throw:threw,thrown tooth:teeth understand:understood wake:woke wear:wore,worn win:won
    woman:women write:wrote,written`);

/** Programmers cut these words short, in talk as in code. Each is indexed as the word before its colon. */
const SHORT_FORMS = formsOf(`
  application:app,apps argument:arg,args authentication:auth command:cmd,cmds configuration:config,configs,cfg
  context:ctx database:db,dbs dependency:dep,deps directory:dir,dirs,folder,folders documentation:docs
  environment:env,envs error:err,errs function:func,funcs,fn implementation:impl information:info initialize:init
  kubernetes:k8s library:lib,libs lint:linter,linters maximum:max message:msg,msgs package:pkg,pkgs
  parameter:param,params postgres:postgresql production:prod reference:ref,refs repository:repo,repos
  specification:spec,specs temporary:temp,tmp utility:util,utils variable:var,vars`);

/** The words that an identifier is made of: `fetch`, `User` and `Profile`. */
export function piecesOf(word: string): string[] {
  return word.length <= MAX_COMPOUND_CHARS ? word.split(PART_BOUNDARY).filter(Boolean) : [];
}

const UNACCENTED: Record<string, string> = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ı: "i",
  ς: "σ",
};
/** Latin, Greek and Cyrillic accents, and the optional vowel marks of Hebrew and Arabic. */
const ACCENTS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]/g;

/** What a single word is indexed as. */
export function termOf(spelling: string): string {
  const start = spelling.replaceAll("_", "").slice(0, MAX_WORD_CHARS);
  const folded = /^\w+$/.test(start) ? start.toLowerCase() : fold(start);
  const full = SHORT_FORMS.get(folded) ?? folded;
  return /^[a-z]+$/.test(full) ? stemEnglish(PLAIN_FORMS.get(full) ?? full) : full;
}

function fold(spelling: string): string {
  const lower = spelling.normalize("NFKC").toLowerCase();
  return (/^[а-яё]+$/.test(lower) ? stemRussian(lower.replaceAll("ё", "е")) || lower : lower)
    .normalize("NFD")
    .replace(ACCENTS, "")
    .replace(/[ßæœøłđıς]/g, (letter) => UNACCENTED[letter] ?? letter);
}
