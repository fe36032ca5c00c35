"""Datasets, image transforms and a loader. See docs/data.md."""

from brazen.data import transforms as transforms
from brazen.data._collating import default_collate as default_collate
from brazen.data._datasets import Dataset as Dataset
from brazen.data._datasets import IterableDataset as IterableDataset
from brazen.data._datasets import Subset as Subset
from brazen.data._datasets import TensorDataset as TensorDataset
from brazen.data._datasets import random_split as random_split
from brazen.data._images import ImageFolder as ImageFolder
from brazen.data._images import load_image as load_image
from brazen.data._loader import DataLoader as DataLoader
