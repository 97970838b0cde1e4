"""The ten nearest vectors by FAISS's exact search: knn_faiss.py euclidean|dot TRAIN.npy QUERIES.npy."""

import sys

import faiss
import numpy as np

K = 10
metric = sys.argv[1]
# faiss.knn is IndexFlat's search, without the copy that adding to an index makes.
train, queries = (np.load(path, mmap_mode="r") for path in sys.argv[2:4])
scores, rows = faiss.knn(queries, train, K, faiss.METRIC_INNER_PRODUCT if metric == "dot" else faiss.METRIC_L2)
distances = -scores if metric == "dot" else np.sqrt(scores)
pairs = enumerate(zip((rows + 1).ravel().tolist(), distances.ravel().tolist()))
sys.stdout.writelines(f"{i // K + 1}\t{row}\t{distance}\n" for i, (row, distance) in pairs)
