"""Index lines and search them with tantivy: index_tantivy.py build FILE DIRECTORY, or search DIRECTORY K < QUERIES."""
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import tantivy


def open_index(directory):
    # Frequencies without positions are the least that BM25 needs.
    schema = tantivy.SchemaBuilder().add_text_field("text", index_option="freq").build()
    return tantivy.Index(schema, path=directory)


def build_index(path, directory):
    os.mkdir(directory)
    writer = open_index(directory).writer(heap_size=1 << 30, num_threads=1)  # one segment is the fastest to search
    with open(path) as lines:
        for line in lines:
            writer.add_document(tantivy.Document(text=line))
    writer.commit()
    writer.wait_merging_threads()


def search_index(directory, k):
    index = open_index(directory)
    searcher = index.searcher()

    def format_hits(numbered_queries):
        return "".join(
            f"{query_id}\t{address.doc + 1}\t{score}\n"
            for query_id, query in numbered_queries
            for score, address in searcher.search(index.parse_query(query, ["text"]), int(k), count=False).hits
        )

    queries = [line.rstrip("\n").split("\t") for line in sys.stdin]
    batches = [queries[start:start + 50] for start in range(0, len(queries), 50)]
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        sys.stdout.writelines(pool.map(format_hits, batches))


{"build": build_index, "search": search_index}[sys.argv[1]](*sys.argv[2:])
