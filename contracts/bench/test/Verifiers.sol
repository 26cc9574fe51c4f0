// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {MerkleProof} from "@openzeppelin/contracts/utils/cryptography/MerkleProof.sol";
import {MerkleMountainRange} from "@polytope-labs/solidity-merkle-trees/src/MerkleMountainRange.sol";
import {MerkleProofLib} from "solady/src/utils/MerkleProofLib.sol";
import {Blake3} from "../../src/Blake3.sol";
import {Mmr} from "../../src/Mmr.sol";
import {Plain} from "../../test/support/Plain.sol";

/// @notice Each library behind the same call. `root` is what the library makes of the path, so that
/// `verify` is always measured on a proof that it accepts.
interface Verifier {
    function root(bytes32 leaf, uint64 index, uint64 size, bytes32[] calldata path) external pure returns (bytes32);
    function verify(bytes32 leaf, uint64 index, uint64 size, bytes32 expected, bytes32[] calldata path)
        external
        pure
        returns (bool);
}

contract PlainVerifier is Verifier {
    function root(bytes32 leaf, uint64 index, uint64 size, bytes32[] calldata path)
        public
        pure
        returns (bytes32 found)
    {
        (, found) = Plain.rootFromPath(leaf, index, size, path);
    }

    function verify(bytes32 leaf, uint64 index, uint64 size, bytes32 expected, bytes32[] calldata path)
        external
        pure
        virtual
        returns (bool)
    {
        return root(leaf, index, size, path) == expected;
    }
}

contract PeaklogVerifier is PlainVerifier {
    function verify(bytes32 leaf, uint64 index, uint64 size, bytes32 expected, bytes32[] calldata path)
        external
        pure
        override
        returns (bool)
    {
        return Mmr.isIncluded(leaf, index, size, expected, path);
    }
}

contract OpenZeppelinVerifier is Verifier {
    function root(bytes32 leaf, uint64, uint64, bytes32[] calldata path) external pure returns (bytes32) {
        return MerkleProof.processProofCalldata(path, leaf);
    }

    function verify(bytes32 leaf, uint64, uint64, bytes32 expected, bytes32[] calldata path)
        external
        pure
        virtual
        returns (bool)
    {
        return MerkleProof.verifyCalldata(path, expected, leaf);
    }
}

/// @dev Solady hashes sorted pairs, as OpenZeppelin does.
contract SoladyVerifier is OpenZeppelinVerifier {
    function verify(bytes32 leaf, uint64, uint64, bytes32 expected, bytes32[] calldata path)
        external
        pure
        override
        returns (bool)
    {
        return MerkleProofLib.verifyCalldata(path, expected, leaf);
    }
}

contract PolytopeVerifier is Verifier {
    function root(bytes32 leaf, uint64 index, uint64 size, bytes32[] calldata path) public pure returns (bytes32) {
        MerkleMountainRange.Leaf[] memory leaves = new MerkleMountainRange.Leaf[](1);
        leaves[0] = MerkleMountainRange.Leaf({index: index, hash: leaf});
        return MerkleMountainRange.CalculateRoot(path, leaves, size);
    }

    function verify(bytes32 leaf, uint64 index, uint64 size, bytes32 expected, bytes32[] calldata path)
        external
        pure
        returns (bool)
    {
        return root(leaf, index, size, path) == expected;
    }
}

contract Hasher {
    function blake3(bytes calldata input) external pure returns (bytes32) {
        return Blake3.hash(input);
    }
}
