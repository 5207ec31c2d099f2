import { expect, test } from "vitest";
import { checkLicence, licenceIds } from "../../intake/card/licences.ts";

test.each([
  [
    "cc-by-4.0",
    "Attribution 4.0 International (CC BY 4.0)",
    "CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/)",
    "Creative Commons Attribution 4.0 International",
    "CC_BY_4",
  ],
  ["cc-by-nc-sa-4.0", "CC BY-NC-SA 4.0", "Attribution-NonCommercial-ShareAlike 4.0 International (CC BY-NC-SA 4.0)"],
  ["cc-by-nc-nd-4.0", "Attribution-NonCommercial-NoDerivatives 4.0 International (CC BY-NC-ND 4.0)"],
  ["cc-by-sa-3.0", "https://creativecommons.org/licenses/by-sa/3.0/"],
  [
    "cc0",
    "cc0-1.0",
    "CC0: Public Domain",
    "CC0 1.0 (https://creativecommons.org/publicdomain/zero/1.0/)",
    "CC0 1.0 Universal",
  ],
  ["mit", "MIT License", '"mit"', "The MIT License (MIT)", "MIT, as distributed in a package (copyright 2019)"],
  ["apache-2.0", "Apache 2.0", "Apache License, Version 2.0", "Apache (Apache-2.0)"],
  ["gpl-2.0", "GPL 2", "GPLv2", "GNU General Public License v2.0", "GPL-2.0-only"],
  ["lgpl-3.0", "GNU Lesser General Public License 3.0"],
  ["odbl", "ODbL-1.0", "Open Database License (ODbL) v1.0"],
  ["odc-by", "ODC Attribution License (ODC-By)"],
  ["pddl", "ODC Public Domain Dedication and Licence (PDDL)"],
  ["cdla-permissive-1.0", "Community Data License Agreement - Permissive - Version 1.0"],
  ["us-government-works", "U.S. Government Works"],
  ["copyright-authors", "Data files © Original Authors"],
  ["other", "Other (specified in description)", "other (mit-for-research)", "see the source's LICENSE"],
  ["unknown", "Unknown", "", "[]"],
  ["openrail", "OpenRAIL"],
])("%s has several spellings", (id, ...spellings) => {
  for (const spelling of [id, ...spellings]) expect(licenceIds(spelling), spelling).toEqual([id]);
});

test.each([
  ["CC BY 3.0", ["cc-by"], true],
  ["CC BY 3.0", ["cc-by-4.0"], false],
  ["CC BY-NC 4.0", ["cc-by"], false],
  ["CC BY-SA 4.0", ["cc-by"], false],
  ["CC BY 4.0, for non-commercial use", ["cc-by"], false],
  ["MIT, except the images", ["mit"], false],
  ["Not in the public domain", ["public-domain"], false],
  ["mit, llama2", ["mit"], false],
  ["[mit, llama2]", ["mit"], false],
  ["mit, llama2", ["mit", "llama2"], true],
  ["Code: MIT. Data: CC BY-NC 4.0", ["mit"], false],
  ["Database: Open Database, Contents: © Original Authors", ["odbl"], false],
  ["Database: Open Database, Contents: Database Contents", ["odbl", "dbcl"], true],
  [undefined, ["mit"], false],
  [undefined, ["unknown"], true],
])("%s under %j is allowed: %s", (licence, allowed, isAllowed) => {
  const check = expect(() => checkLicence("leaves", licence, allowed));
  (isAllowed ? check.not : check).toThrow(/--licence allows only/);
});
