PRAGMA synchronous = OFF;
PRAGMA cache_size = -1000000;
-- Contentless, as mr-index keeps no text either. Less detail than full would lose the counts.
CREATE VIRTUAL TABLE lines USING fts5(text, content = '', tokenize = 'ascii');
INSERT INTO lines(lines, rank) VALUES ('hashsize', 268435456);
CREATE VIRTUAL TABLE totals USING fts5vocab(lines, 'row');
