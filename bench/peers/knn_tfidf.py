"""Each row's ten nearest rows by TF-IDF cosine: knn_tfidf.py FILE. Rows are 'number text', numbered from 0."""

import os
import sys

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn

K = 10
texts = (line.partition("\t")[2] for line in open(sys.argv[1], encoding="utf-8"))
vectors = TfidfVectorizer(analyzer=str.split, dtype=np.float32).fit_transform(texts)
nearest = sp_matmul_topn(vectors, vectors.T.tocsr(), top_n=K, sort=True, n_threads=os.cpu_count())
# A query that shares a word with fewer than K rows is padded with rows at distance 1.
is_found = (np.arange(K) < np.diff(nearest.indptr)[:, None]).ravel()
rows, distances = np.full(len(is_found), -1), np.ones(len(is_found), np.float32)
rows[is_found], distances[is_found] = nearest.indices, 1 - nearest.data
columns = {"query": np.arange(len(rows)) // K, "row": rows, "distance": distances}
pl.DataFrame(columns).write_csv(sys.stdout.buffer, separator="\t", include_header=False)
