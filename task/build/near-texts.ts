// A corpus gathered from the web has retweets, reposts and lightly edited copies, which no exact comparison finds.

import type { BuildContext } from "./context.ts";
import { sqlOf } from "./examples.ts";
import type { Field } from "./fields.ts";

/** Of the words that either text has. */
const LEAST_SHARED = 0.7;
const LEAST_WORDS = 4;
/** Two texts are compared only if they share one of the rarest few words of each, which few other texts are known by. */
const RAREST_WORDS = 4;
const MOST_TEXTS_PER_WORD = 100;
/** Of the test rows. A corpus with more is made from templates, and the gates judge whether that pays. */
const MOST_DROPPED_SHARE = 0.4;

/** Drops the test rows whose texts have nearly the words of a training row's. It reads no label. Gives how many. */
export async function dropNearTexts({ database, recipe }: BuildContext, features: Field[]): Promise<number> {
  const texts = sqlOf(features.filter(({ type }) => type === "text"));
  if (!recipe.withoutNearTexts || texts.length === 0) return 0;
  const bare = `regexp_replace(lower(concat_ws(' ', ${texts})), 'https?://\\S+|@\\w+', '', 'g')`;
  await database.run(`
    CREATE OR REPLACE TABLE worded AS
    SELECT position, is_test, list_distinct(regexp_extract_all(${bare}, '\\p{Han}{1,2}|[\\pL\\pM]{1,12}')) AS words FROM task_row;
    CREATE OR REPLACE TABLE rare AS
    FROM (
      SELECT position, is_test, word FROM (
        SELECT *, count(*) OVER (PARTITION BY word) AS uses
        FROM (SELECT position, is_test, unnest(words) AS word FROM worded WHERE len(words) >= ${LEAST_WORDS}))
      WHERE uses > 1 QUALIFY row_number() OVER (PARTITION BY position ORDER BY uses, word) <= ${RAREST_WORDS})
    QUALIFY count(*) OVER (PARTITION BY word) <= ${MOST_TEXTS_PER_WORD};
    CREATE OR REPLACE TABLE near AS
    SELECT DISTINCT tested AS position
    FROM (SELECT DISTINCT a.position AS tested, b.position AS trained FROM rare AS a JOIN rare AS b USING (word)
      WHERE a.is_test AND NOT b.is_test)
    JOIN worded AS one ON one.position = tested JOIN worded AS other ON other.position = trained
    WHERE len(list_intersect(one.words, other.words)) * ${1 + LEAST_SHARED} >= ${LEAST_SHARED} * (len(one.words) + len(other.words));
    DROP TABLE worded; DROP TABLE rare`);
  const rows = await database.number("SELECT count(*) FROM near");
  if (rows === 0 || rows > MOST_DROPPED_SHARE * (await database.number("SELECT count(*) FROM test"))) return 0;
  await database.run(`
    DELETE FROM placed WHERE position IN (FROM near); DELETE FROM test WHERE position IN (FROM near);
    CREATE OR REPLACE VIEW train_values AS FROM train`);
  return rows;
}
